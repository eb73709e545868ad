room(sources USES policy report state upstream HIDES spdlog::spdlog)
