#pragma once

#include "policy/content/model_request.h"
#include "policy/inspect/body_filter.h"

namespace postern {

// Lets the JSON of a model's requests through, one after the other, as far as it has been judged. The byte
// that ends one is judged before it goes, so the provider never has a refused one whole.
class ModelFilter final : public BodyFilter {
 public:
  class Judge : public models::EditPolicy {
   public:
    virtual Verdict judge(const models::Use& use) = 0;
    virtual Refusal refuse_unreadable(std::string_view cause) = 0;
    // `input` is an estimate, in tokens.
    virtual Verdict judge_end(uint64_t input) = 0;
  };

  // `is_form` says that a server could read the body as one.
  ModelFilter(const models::Shape& shape, Judge& judge, bool is_form)
      : reader_(shape, judge), judge_(judge), is_form_(is_form) {}

  void push(std::string_view bytes, bool last) override;
  OrRefusal<Output> pull() override;

 private:
  Verdict read(std::string_view slice, bool ends);
  std::string_view release(std::string_view slice);

  models::RequestReader reader_;
  Judge& judge_;
  bool is_form_;
  std::string_view input_;
  bool last_ = false;

  // Of this request.
  uint64_t size_ = 0;
  bool is_judged_ = false;
  std::string buffered_;  // the bytes that an edit may still replace
  std::string output_;
  std::string_view pending_output_;  // follows output_
};

}  // namespace postern
