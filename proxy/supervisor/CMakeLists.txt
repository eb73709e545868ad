room(supervisor USES confine project report sources spdlog::spdlog)
