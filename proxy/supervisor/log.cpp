#include "proxy/supervisor/log.h"

#include <poll.h>
#include <spdlog/async.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <climits>

namespace postern {
namespace {

std::atomic<bool> is_shutting_down = false;

class StderrSink final : public spdlog::sinks::base_sink<std::mutex> {
  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    Log::write({line.data(), line.size()});
  }
  void flush_() override {}
};

}  // namespace

void Log::write(std::string_view text) {
  constexpr int kStallTimeoutMs = 1000;
  static std::mutex mutex;
  static bool has_given_up = false;
  const std::lock_guard lock(mutex);
  while (!text.empty()) {
    // O_NONBLOCK would also affect the other processes that share stderr. After POLLOUT, PIPE_BUF bytes do
    // not block.
    pollfd output{STDERR_FILENO, POLLOUT, 0};
    if (TEMP_FAILURE_RETRY(poll(&output, 1, has_given_up ? 0 : kStallTimeoutMs)) == 0) {
      has_given_up = is_shutting_down;
      if (has_given_up) return;
      continue;
    }
    const std::string_view chunk = text.substr(0, PIPE_BUF);
    if (!write_all(STDERR_FILENO, chunk)) return;
    text.remove_prefix(chunk.size());
  }
}

void Log::begin_shutdown() {
  is_shutting_down = true;
}

void Log::Style::apply(const Settings& settings) const {
  const std::string& named = level.empty() ? settings.log_level : level;
  const spdlog::level::level_enum usual = is_for_person ? spdlog::level::warn : spdlog::level::info;
  spdlog::set_level(named.empty() ? usual : spdlog::level::from_str(named));
}

Log::Log(const Style& style) {
  constexpr size_t kLongestQueue = 1024;
  spdlog::init_thread_pool(kLongestQueue, 1);
  spdlog::set_default_logger(spdlog::create_async_nb<StderrSink>("postern"));
  spdlog::set_pattern(style.is_for_person ? "postern: %v" : "%Y-%m-%dT%H:%M:%S.%eZ %l: %v",
                      spdlog::pattern_time_type::utc);
  style.apply({});
}

Log::~Log() {
  // The sink outlives the thread that writes to it.
  const std::shared_ptr<spdlog::logger> logger = spdlog::default_logger();
  spdlog::shutdown();
}

}  // namespace postern
