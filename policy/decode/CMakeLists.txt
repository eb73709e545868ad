room(decode USES base HIDES BZip2::BZip2 PkgConfig::brotli PkgConfig::lzma PkgConfig::zstd ZLIB::ZLIB)
target_compile_options(decode PRIVATE ${POSTERN_HOT})
