#include "policy/inspect/filter_chain.h"

#include "policy/inspect/unpacker.h"

namespace postern {
namespace {

class Chain final : public BodyFilter {
 public:
  Chain(std::unique_ptr<BodyFilter> first, std::unique_ptr<BodyFilter> second)
      : first_(std::move(first)), second_(std::move(second)) {}

  void push(std::string_view bytes, bool last) override {
    first_->push(bytes, last);
    last_ = last;
  }

  OrRefusal<Output> pull() override {
    if (!second_has_more_) {
      OrRefusal<Output> between = first_->pull();
      if (!between) return between;
      first_has_more_ = between->more;
      second_->push(between->bytes, last_ && !first_has_more_);
    }
    OrRefusal<Output> output = second_->pull();
    if (!output) return output;
    second_has_more_ = output->more;
    return Output{output->bytes, first_has_more_ || second_has_more_};
  }

 private:
  std::unique_ptr<BodyFilter> first_;
  std::unique_ptr<BodyFilter> second_;
  bool last_ = false;
  bool first_has_more_ = false;
  bool second_has_more_ = false;
};

class Watch final : public BodyFilter {
 public:
  explicit Watch(std::unique_ptr<BodyFilter> side) : side_(std::move(side)) {}

  void push(std::string_view bytes, bool last) override {
    bytes_ = bytes;
    side_->push(bytes, last);
  }

  OrRefusal<Output> pull() override {
    OrRefusal<Output> seen = side_->pull();
    if (!seen) return seen;
    return seen->more ? Output{"", true} : Output{bytes_};
  }

 private:
  std::unique_ptr<BodyFilter> side_;
  std::string_view bytes_;
};

}  // namespace

std::unique_ptr<BodyFilter> chained(std::unique_ptr<BodyFilter> first, std::unique_ptr<BodyFilter> second) {
  return std::make_unique<Chain>(std::move(first), std::move(second));
}

std::unique_ptr<BodyFilter> unpacking(const decode::Codings& codings, std::unique_ptr<BodyFilter> inner,
                                      MemoryAccount* memory) {
  for (size_t at = codings.size(); at-- > 0;)
    inner = chained(std::make_unique<Unpacker>(codings[at], memory), std::move(inner));
  return inner;
}

std::unique_ptr<BodyFilter> watched_by(std::unique_ptr<BodyFilter> side) {
  return std::make_unique<Watch>(std::move(side));
}

}  // namespace postern
