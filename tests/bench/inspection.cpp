// How fast one core inspects a body. docs/benchmarks.md has the figures.
#include <benchmark/benchmark.h>
#include <malloc.h>

#include <future>

#include "base/json.h"
#include "policy/inspect/body_inspector.h"
#include "policy/inspect/detector.h"
#include "tests/rig/fakes.h"
#include "tests/rig/process.h"

namespace postern {
namespace {

constexpr size_t kSample = 4 << 20;

// The headers of OpenSSL, Boost.Beast and the C++ library, which any machine that builds Postern has.
std::string source_text() {
  std::string text;
  for (const char* folder : {"/usr/include/openssl", "/usr/include/boost/beast", "/usr/include/c++"}) {
    std::vector<Path> files(std::filesystem::recursive_directory_iterator(folder), {});
    std::ranges::sort(files);
    const size_t enough = text.size() + kSample / 3;
    for (const Path& file : files) {
      if (text.size() < enough && is_regular_file(file)) text += rig::read_text(file);
    }
  }
  return text;
}

std::string wrapped(std::string_view text) {
  constexpr size_t kLine = 76;
  std::string lines;
  for (size_t at = 0; at < text.size(); at += kLine) lines.append(text.substr(at, kLine)).append("\n");
  return lines;
}

std::string chat() {
  return R"({"text":")" + json_escaped(source_text()) + R"("})";
}

std::string noise() {
  return rig::Fakes().bytes(kSample / 4 * 3);
}

// With four credentials, as a laptop's policy has.
std::unique_ptr<Detector> make_detector() {
  rig::Fakes fakes(2);
  const std::array keys{fakes.anthropic_key(), fakes.github_token(), "npm_" + fakes.text(36), fakes.text(24)};
  std::vector<ProtectedValue> values;
  values.reserve(keys.size());
  for (const std::string& key : keys) values.push_back({"credential", key});
  return std::make_unique<Detector>(values, std::vector<std::string>(), "key");
}

size_t heap_in_use() {
  const auto heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

// One body that repeats the sample, in pieces as a socket gives them. Returns the most heap that it saw in
// use.
OrRefusal<size_t> push_body(const Detector& detector, std::string_view sample, size_t size,
                            OnSecret on_secret) {
  constexpr size_t kPiece = 128 << 10;
  size_t heap = 0;
  Findings findings;
  BodyInspector inspector(detector, {.on_secret = on_secret}, std::make_shared<Budget>(Limits()), findings);
  for (size_t sent = 0; sent < size;) {
    const std::string_view piece = sample.substr(sent % sample.size(), kPiece);
    sent += piece.size();
    inspector.push(piece, sent == size);
    for (bool more = true; more;) {
      const OrRefusal<BodyFilter::Output> output = inspector.pull();
      if (!output) return output.error();
      more = output->more;
    }
    if (sent % sample.size() == kPiece * 4) heap = std::max(heap, heap_in_use());
  }
  return heap;
}

void inspect(benchmark::State& state, std::string (*make_sample)(), OnSecret on_secret = OnSecret::kBlock) {
  const std::unique_ptr<Detector> detector = make_detector();
  const std::string sample = make_sample();
  const size_t size = sample.size() * state.range(0);
  const auto round = [&] { return push_body(*detector, sample, size, on_secret); };

  // On a new thread, since this one's spare buffers would hide what a body takes.
  const size_t heap_before = heap_in_use();
  const OrRefusal<size_t> heap = std::async(std::launch::async, round).get();
  if (!heap) return state.SkipWithError(heap.error().message.c_str());
  state.counters["heap_KiB"] = static_cast<double>((*heap - heap_before) >> 10);

  for ([[maybe_unused]] const auto turn : state) benchmark::DoNotOptimize(round());
  state.SetBytesProcessed(static_cast<int64_t>(state.iterations() * size));
}

void start(benchmark::State& state) {
  for ([[maybe_unused]] const auto round : state) benchmark::DoNotOptimize(make_detector());
}

void once_and_tenfold(benchmark::internal::Benchmark* benchmark) {
  benchmark->Arg(1)->Arg(10)->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(inspect, json_source, chat)->Apply(once_and_tenfold);
BENCHMARK_CAPTURE(inspect, json_source_redacting, chat, OnSecret::kRedact)->Apply(once_and_tenfold);
BENCHMARK_CAPTURE(inspect, base64_noise, [] { return to_base64(noise()); })->Apply(once_and_tenfold);
BENCHMARK_CAPTURE(inspect, base64_source, [] {
  return to_base64(source_text().substr(0, kSample / 4 * 3));
})->Apply(once_and_tenfold);
BENCHMARK_CAPTURE(inspect, base64_wrapped, [] {
  return wrapped(to_base64(noise()));
})->Apply(once_and_tenfold);
BENCHMARK_CAPTURE(inspect, binary, noise)->Apply(once_and_tenfold);
BENCHMARK_CAPTURE(inspect, gzip_source, [] { return rig::gzip(source_text()); })->Apply(once_and_tenfold);
BENCHMARK(start)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace postern
