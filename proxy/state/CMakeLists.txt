room(state USES credentials migrations net HIDES PkgConfig::hiredis PkgConfig::sqlite spdlog::spdlog)
