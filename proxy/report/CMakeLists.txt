room(report USES policy Threads::Threads HIDES PkgConfig::prometheus spdlog::spdlog ZLIB::ZLIB)
