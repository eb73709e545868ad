room(drill USES ca confine policy project protocols HIDES ZLIB::ZLIB)
