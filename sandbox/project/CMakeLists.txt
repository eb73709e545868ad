room(project USES migrations policy sandbox HIDES PkgConfig::re2)
