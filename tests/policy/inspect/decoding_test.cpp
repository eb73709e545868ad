// What real tools make of a file with a secret in it.
#include <fmt/core.h>

#include "base/json.h"
#include "tests/policy/inspect/inspecting.h"

namespace postern {
namespace {

using namespace testing;
using namespace std::string_literals;
using rig::pipe_through;

struct Carrier {
  std::string script;
  std::string found;
};

// ASCII in, as the shell has no tool for these.
constexpr const char* kPercent = R"(perl -0777 -pe 's/([^\w.~ -])/sprintf "%%%02X", ord $1/ge; tr/ /+/')";
constexpr const char* kUnicode = R"(perl -0777 -pe 's/(.)/sprintf "\\u%04x", ord $1/gse')";
constexpr const char* kZlib = "perl -0777 -MCompress::Zlib -pe '$_ = compress($_)'";

std::vector<Carrier> carriers() {
  const std::string long_name = "deep/" + std::string(120, 'n');
  return {
      {"base64 -w0", "body under base64"},
      {"(printf x; cat) | base64", "body under base64"},
      {"printf path/; base64 -w0", "body under base64"},
      {"printf id-; basenc --base64url -w0 | tr -d =", "body under base64"},
      {R"(gzip | base64 -w64 | sed 's/^/    /; s/$/\r/')", "body under base64,gzip"},
      {R"(gzip | base64 | perl -pe 's/\n/\\n/')", "body under base64,gzip"},
      {R"(gzip | base64 | perl -pe 's/\n/\\\\n/; s|/|\\/|g')", "body under json,base64,gzip"},
      {"gzip | base64 | "s + kPercent, "body under percent,base64,gzip"},
      {"base32", "body under base32"},
      {"printf abc; gzip | base32 -w0 | tr A-Z a-z", "body under base32,gzip"},
      {"printf f; basenc --base16", "body under hex"},
      {"od -An -v -tx1", "body under hex"},
      {"base64 | base32 | basenc --base16 | base64", "body under base64,hex,base32,base64"},
      {"iconv -t UTF-16", "body under utf16"},
      {"iconv -t UTF-16BE | base64", "body under base64,utf16"},
      {"printf f=; gzip | "s + kPercent, "body under percent,gzip"},
      {"zstd | "s + kUnicode, "body under json,zstd"},
      {kZlib, "body under deflate"},
      {R"(printf '%%PDF-1.4\nstream\n'; )"s + kZlib + "; echo endstream", "body under deflate"},
      {R"(perl -0777 -MCompress::Zlib -pe '$d = deflateInit(-WindowBits => 12); $_ = $d->deflate($_) . $d->flush')",
       "body under deflate"},
      {"gzip | tail -c +11", "body under deflate"},
      {"zstd --long=27", "body under zstd"},
      {"brotli -c", "body under brotli"},
      {"brotli -c | base64", "body under base64,brotli"},
      {"xz", "body under xz"},
      {"bzip2 | xz | zstd | gzip", "body under gzip,zstd,xz,bzip2"},
      {"seq 999 | gzip | head -c 300; printf '%09999d' 0; bzip2", "body under bzip2"},
      {"seq 999 >a; cat >.env; tar cz a .env", "body: .env under gzip,tar"},
      {fmt::format("mkdir deep; cat >{0}; tar c --format=gnu deep", long_name),
       fmt::format("body: {} under tar", long_name)},
      {fmt::format("mkdir deep; cat >{0}; tar c --format=pax deep", long_name),
       fmt::format("body: {} under tar", long_name)},
      {"seq 999 >a; cat >.env; zip -q z a .env; cat z.zip", "body: .env under zip"},
      {"seq 999 >a; cat >.env; zip -q - a .env | cat", "body: .env under zip"},
      {"cat >.env; zip -q0 -fz z .env; cat z.zip", "body: .env under zip"},
      {"cat >.env; zip -qZ bzip2 z .env; cat z.zip", "body: .env under zip"},
      {"cat >.env; zip -q in .env; tar cJ in.zip | base64", "body: in.zip > .env under base64,xz,tar,zip"},
      {R"(printf -- '--cut\r\nContent-Disposition: form-data; name="a"\r\n\r\n1\r\n--cut\r\nContent-Type: a/b\r\n)"
       R"(Content-Disposition: form-data; name="f"; filename="x.br"\r\n\r\n'; brotli -c; printf '\r\n--cut--\r\n')",
       "body: x.br under multipart,brotli"},
      {"git init -q; mkdir etc; cat >etc/app.cfg; git add .; git commit -qm one; git bundle create -q - "
       "--all",
       "body: etc/app.cfg under git"},
      {"git init -q --object-format=sha256; cat >a; git add .; git commit -qm one; git bundle create -q - "
       "--all",
       "body: a under git"},
  };
}

using Decoding = Inspecting;

TEST_F(Decoding, SeesThroughEachCarrierWhereverItIsSplit) {
  for (const auto& [script, found] : carriers()) {
    const std::string harmless = pipe_through(script, settings("nothing to see"));
    EXPECT_EQ(inspect_split(harmless, 40).released, harmless) << script;
    for (const std::string& secret : {fakes.github_token(), key.substr(7, 16)}) {
      const std::string body = pipe_through(script, settings(secret));
      EXPECT_EQ(stopped(body), found) << script;
      for (const size_t count : {2, 20, 2000})
        EXPECT_EQ(inspect_split(body, count).reason, Reason::kSecretDetected) << script;
    }
  }
}

TEST_F(Decoding, FindsTheShortestPieceAloneInEachRadix) {
  for (size_t at = 0; at + 16 <= key.size(); ++at) {
    for (const std::string& lead : {""s, " "s, "  "s}) {
      const std::string piece = lead + key.substr(at, 16);
      EXPECT_EQ(stopped("q=" + to_base64(piece)), "body under base64") << piece;
      EXPECT_EQ(stopped("q=" + to_hex(piece)), "body under hex") << piece;
    }
    EXPECT_EQ(stopped(pipe_through("base32", key.substr(at, 16))), "body under base32");
    EXPECT_THAT(stopped(to_base64(pipe_through(kZlib, key.substr(at, 16)))), StartsWith("body under base64"));
  }
}

TEST_F(Decoding, BytesThatOnlyLookLikeAContainerPass) {
  for (const std::string& signature :
       {"\x1f\x8b\x08"s, "\x78\x9c"s, "\x28\xb5\x2f\xfd"s, "\xfd\x37zXZ\0"s, "BZh91AY&SY"s, "PK\3\4"s,
        "PACK\0\0\0\2"s, "Rar!\x1a\x07\0"s, "Rar!\x1a\x07\1\0"s, "7z\xbc\xaf\x27\x1c\0"s,
        "PK\3\4\x14\0\1\0\x08\0"s, std::string(257, 'a') + "ustar\0"s}) {
    for (int round = 0; round < 40; ++round) {
      const std::string body = signature + fakes.bytes(fakes.below(2000));
      ASSERT_EQ(inspect_split(body, 5).released, body) << printable(signature);
      ASSERT_EQ(inspect({body + " " + key}).reason, Reason::kSecretDetected) << printable(signature);
    }
  }
  EXPECT_EQ(stopped(std::string(3 << 20, '3')), "passed");
  EXPECT_EQ(stopped(rig::repeated("table x\1\0\xff\xff\0\0"s, 99)), "passed");
}

TEST_F(Decoding, DamageNeverChangesWhatIsForwarded) {
  terms.passes_opaque = true;
  for (const auto& [script, found] : carriers()) {
    const std::string whole = pipe_through(script, settings("nothing to see"));
    for (int round = 0; round < 12; ++round) {
      std::string body = whole.substr(0, whole.size() - fakes.below(round % 3 == 0 ? whole.size() : 1));
      body[fakes.below(std::min<size_t>(body.size(), round % 2 == 0 ? 64 : SIZE_MAX))] =
          fakes.bytes(1).front();
      ASSERT_EQ(inspect_split(body, 7).released, body) << script;
    }
  }
}

TEST_F(Decoding, NamesWhatItCannotOpen) {
  EXPECT_EQ(stopped(pipe_through("cat >a.txt; zip -q -P word z a.txt; cat z.zip", settings(""))),
            "body: a.txt: it is encrypted");
  EXPECT_THAT(stopped(pipe_through("zstd --long=30", settings(""))), HasSubstr("more than 128 MiB"));
  // gzip ends in the CRC-32 of its text.
  const std::string header = fakes.bytes(20);
  const std::string packed = rig::gzip(header);
  EXPECT_THAT(stopped("7z\xbc\xaf\x27\x1c\0\4"s + packed.substr(packed.size() - 8, 4) + header),
              HasSubstr("7z"));
}

TEST_F(Decoding, AFileNameIsShownAsTextAndNeverAsASecret) {
  EXPECT_EQ(stopped(pipe_through("cat >'a\x1b[2J'; tar c a*", settings(key))), "body: a%1B[2J under tar");
  EXPECT_EQ(stopped(pipe_through(fmt::format("cat >{0}; tar c {0}", key), settings(key))),
            "body: [redacted] under tar");
}

class GitPacks : public Inspecting {
 protected:
  // Two commits of a long file, with `line` in the middle of the smaller version, which git stores as a
  // delta.
  static std::string history(const std::string& old_line, const std::string& new_line,
                             const std::string& pack) {
    return pipe_through(fmt::format(R"(git init -q; mkdir src
      (seq 9000; echo '{}'; seq 9001 20000) >src/big.txt; git add .; git commit -qm one
      (seq 9000; echo '{}'; seq 9001 19000) >src/big.txt; git commit -qam two
      {} | git pack-objects -q --revs --stdout {})",
                                    old_line, new_line,
                                    pack.contains("thin") ? R"(printf 'HEAD\n^HEAD~\n')" : "echo HEAD", pack),
                        "");
  }
};

TEST_F(GitPacks, ADeltaIsReadWithItsBase) {
  const std::string token = fakes.github_token();
  // The delta copies all but the token's last characters.
  const std::string almost = token.substr(0, 36) + "....";
  for (const char* flags : {"--delta-base-offset", ""}) {
    const std::string pack = history(almost, token, flags);
    EXPECT_EQ(stopped(pack), "body: src/big.txt under git");
    EXPECT_EQ(inspect_split(pack, 300).reason, Reason::kSecretDetected);
    EXPECT_EQ(stopped(history(almost, "other", flags)), "passed");
  }
}

TEST_F(GitPacks, WhatAThinDeltaAddsIsRead) {
  EXPECT_EQ(stopped(history("old", key, "--thin")), "body: src/big.txt under git");
  EXPECT_EQ(stopped(history("T=ghp_...", "T=" + fakes.github_token(), "--thin")),
            "body: src/big.txt under git");
}

TEST_F(GitPacks, AFileIsNamedThoughThatIsKnownOnlyAtItsEnd) {
  const std::string pack =
      pipe_through("git init -q; cat >large; git add .; git commit -qm one; git bundle create -q - --all",
                   key + fakes.bytes(1 << 20));
  const Filtered result = inspect_split(pack, 30);
  EXPECT_EQ(findings.all().back().where, "body: large");
  EXPECT_LT(result.released.size(), 600U);
}

}  // namespace
}  // namespace postern
