room(home USES project Boost::json HIDES PkgConfig::re2)
target_include_directories(home SYSTEM PRIVATE ${toml_INCLUDE_DIRS})
