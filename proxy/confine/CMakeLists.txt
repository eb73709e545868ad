room(confine USES policy Boost::headers HIDES PkgConfig::seccomp)
