#include "policy/inspect/dotenv_secrets.h"

#include <gmock/gmock.h>

#include "base/text.h"
#include "policy/config/dotenv.h"
#include "policy/inspect/heuristics.h"
#include "tests/rig/fakes.h"

namespace postern {
namespace {

using namespace testing;

std::vector<std::string> protected_in(std::string_view text) {
  std::vector<std::string> values;
  for (const DotenvSecret& secret : secrets_in_dotenv(text)) values.append_range(secret.readings);
  return values;
}

std::vector<std::string> secrets_in_variable(const std::string& name, const std::string& value) {
  return protected_in(name + "='" + value + "'");
}

std::string without_secrets(std::string text) {
  for (const DotenvSecret& secret : secrets_in_dotenv(text))
    text.replace(secret.begin, secret.end - secret.begin, secret.end - secret.begin, '*');
  return text;
}

TEST(DotenvSecrets, PinsAndSentencesAreNotProtected) {
  rig::Fakes fakes;
  EXPECT_THAT(
      protected_in("source_url \"https://a.test/rc\" \"sha256-" + to_base64(fakes.bytes(32)) +
                   "\"\nuse flake github:a/b/" + to_hex(fakes.bytes(20)) +
                   "\n# password: at least 12 characters\n# JWT_SECRET: Used to sign the session tokens\n"),
      IsEmpty());
}

TEST(DotenvSecrets, ANameIsReadWordByWord) {
  const std::string value = rig::Fakes().text(12) + "7";
  for (const char* name : {"REPUBLIC_API_KEY", "PUBLIC_API_SECRET_KEY", "DB_PASS_STAGING", "PGPASS",
                           "TOKEN_GITHUB", "SEED_PHRASE"})
    EXPECT_THAT(secrets_in_variable(name, value), Contains(value)) << name;
  EXPECT_EQ(without_secrets("BASIC_AUTH=admin:Summer2022"), "BASIC_AUTH=admin:**********");
}

TEST(DotenvSecrets, OrdinarySettingsAreNotProtected) {
  for (const auto& [name, value] : std::vector<std::pair<std::string, std::string>>{
           {"NODE_ENV", "production"},
           {"SORT_KEY", "createdAt"},
           {"PARTITION_KEY", "customer_account_id"},
           {"CACHE_KEY", "user-profile-v2"},
           {"CH_PASSWORD", "clickhouse"},
           {"ES_PASSWORD", "elasticsearch"},
           {"MINIO_ROOT_PASSWORD", "minioadmin"},
           {"DB_PASSWORD", "password123"},
           {"JWT_SECRET", "my-super-secret"},
           {"SESSION_SECRET", "development_secret"},
           {"PASSWORD_HASHER", "PBKDF2PasswordHasher"},
           {"PASSWORD_MIN_LENGTH", "12"},
           {"CDN", "d1a2b3c4e5f6g7.cloudfront.net"},
           {"SUPABASE_URL", "https://k3j4h5g6f7d8s9a0p1o2.supabase.co"},
           {"DOCS", "https://docs.corp.test/guides/how-to-set-up-oauth2-in-2026"},
           {"MAIL_FROM", "Shop <no-reply@shop.test>"},
           {"JAVA_OPTS", "-Xmx512m -XX:+UseG1GC -Dfile.encoding=UTF-8"},
           {"CALLBACK", "http://localhost:3000/login?email=first.last1@corp.test"},
           {"GOOGLE_APPLICATION_CREDENTIALS", "service-account.json"},
           {"SSL_KEY", "certs/server.key"},
           {"TOKENIZER", "bert-base-uncased"},
           {"JWT_TOKEN_ISSUER", "accounts.corp.test"},
           {"TOKEN_EXPIRY", "30 minutes"},
           {"BYPASS_HOSTS", "localhost,127.0.0.1"},
           {"MAX_TOKENS_MODEL", "claude-3-5-sonnet-20241022"},
           {"TOKEN_URL", "https://login.corp.test/3f9c2b7a-51e0-4d84-96ab-1c2d3e4f5a6b/token"},
           {"DB_PASSWORD", "postgres"},
           {"API_KEY", "your-api-key-here"},
           {"SECRET", "${OTHER_SECRET}"},
           {"AUTH_URL", "https://login.corp.test/oauth2/v2/authorize"},
           {"KEY_FILE", "/etc/ssl/private/site.pem"},
           {"TOKEN_TTL", "86400000"},
           {"DATABASE_URL", "postgres://app:postgres@localhost:5432/app_development"},
           {"APP_TITLE", "The Grand Example Shop 2026"},
           {"GIT_COMMIT", to_hex(rig::Fakes().bytes(20))},
           {"MODEL", "claude-sonnet-4-5-20250929"},
           {"BUCKET", "acme-assets-eu-west-1"},
           {"GIT_AUTHOR_NAME", "Somebody With A Name"},
           {"AUTH_PROVIDER", "google-workspace-oidc"},
           {"SORT_KEY", "created_at,id"},
           {"IMAGE_TAG", to_hex(rig::Fakes().bytes(20))},
           {"STRIPE_PRICE_PRO", "price_" + rig::Fakes().text(24)},
           {"API_SECRET", "arn:aws:secretsmanager:eu-west-1:123456789012:secret:app-a1B2c3"},
           {"PASSWORD_RESET_SUBJECT", "Reset your password, please!"},
           {"NEXT_PUBLIC_KEY", rig::Fakes().text(32)}}) {
    EXPECT_THAT(secrets_in_variable(name, value), IsEmpty()) << name;
  }
}

TEST(DotenvSecrets, SecretsAreKnownByNameOrByLook) {
  rig::Fakes fakes;
  for (int round = 0; round < 300; ++round) {
    const std::string word = fakes.text(32);
    EXPECT_THAT(secrets_in_variable("ANYTHING", word), ElementsAre(word));
    EXPECT_THAT(secrets_in_variable("DB_PASSWORD", word.substr(0, 12)), ElementsAre(word.substr(0, 12)));
    EXPECT_THAT(secrets_in_variable("DATABASE_URL", "mysql://app:" + word + "@db.corp.test/app"),
                ElementsAre(word));
    EXPECT_THAT(secrets_in_variable("ALERTS", "https://hooks.corp.test/services/" + word), ElementsAre(word));
    EXPECT_TRUE(looks_like_password(word.substr(0, 16))) << word;
  }
  const std::string word = fakes.text(12);
  for (const auto& [name, value] : std::vector<std::pair<std::string, std::string>>{
           {"PASSPHRASE", "correct horse battery"},
           {"DB_PASSWORD", "sunflowerpatch"},
           {"DB_PW", word},
           {"VAULT_SECRET_ID", to_hex(fakes.bytes(16))},
           {"RPC_URL", "https://rpc.test/v2/" + fakes.text(32)},
           {"DB", "postgres://h/db?password=" + word},
           {"DB", "Server=h;User Id=sa;Password=" + word + ";"},
           {"DB", R"({"user": "a", "password": ")" + word + "\"}"},
           {"OTHER", word + "." + fakes.text(20)}}) {
    EXPECT_THAT(secrets_in_variable(name, value), SizeIs(1)) << value;
  }
}

TEST(DotenvSecrets, LinksAndCommitsInCommentsAreNone) {
  rig::Fakes fakes;
  const std::string link = "https://docs.corp.test/document/d/" + fakes.text(44) + "/edit";
  EXPECT_THAT(protected_in("# See " + link + "\n# Docs: " + link + "\nA=1 # " + link + "\n# since " +
                           to_hex(fakes.bytes(20))),
              IsEmpty());
}

// %s is the secret. Those that only look like a password need a label, and so come first.
constexpr size_t kLabelledLines = 41;
constexpr auto kWaysToWrite = std::to_array<std::string_view>({
    "DB_PASSWORD=%s",
    "export DB_PASSWORD = '%s' # live",
    "DB_PASSWORD=\"%s",
    "DB_PASSWORD=`%s`",
    "'API_SECRET'=%s",
    "\"API_SECRET\": \"%s\",",
    R"(API_SECRET='a\'%s')",
    R"(API_SECRET='a'\''%s')",
    R"(API_SECRET="a\"%s")",
    "API_SECRET=a#%s",
    "Jwt:Secret=%s",
    "Jwt__Secret: %s",
    "clientSecret=%s",
    "spring.datasource.password=%s",
    "declare -x API_SECRET=\"%s\"",
    "setenv API_SECRET %s",
    "set -gx API_SECRET %s",
    "$env:API_SECRET = '%s'",
    "API_SECRET := %s",
    "  - API_SECRET=%s",
    "export A=1 API_SECRET=%s",
    "A=\"1\"; API_SECRET=%s",
    "# DB_PASSWORD=%s",
    "A=1 # the old password: %s",
    "DB_PASSWORD=${DB_PASSWORD:-%s}",
    "DB_PASSWORD=${OTHER:-%s}",
    ": \"${DB_PASSWORD:=%s}\"",
    "URL=postgres://app:%s@db.test/app",
    "URL=redis://:%s@cache.test:6379",
    "URLS=amqp://a:b@one.test,amqp://a:%s@two.test",
    "URL=\"sqlserver://db:1433;database=app;user=sa;password=%s;encrypt=true\"",
    "URL=jdbc:mysql://db.test/app?user=a&password=%s",
    "DB=\"host=db.test user=app password=%s sslmode=require\"",
    "DB=Driver={SQL};Uid=sa;Pwd={%s};",
    "DSN=app:%s@tcp(db.test:3306)/app",
    "REDIS_ARGS=\"--requirepass %s\"",
    "JAVA_OPTS=-Xmx1g -Ddb.password=%s",
    "CONFIG=\"{\"client_secret\":\"%s\"}\"",
    R"(CONFIG="{\"password\": \"%s\"}")",
    "CONFIG='{\n  \"password\": \"%s\"\n}'",
    "A=\"open\nDB_PASSWORD=%s\nB=c\"",
    "ANYTHING=%s",
    "APP_KEYS=first,%s",
    "TOKENS=[\"%s\"]",
    "HEADERS=\"Authorization=Bearer %s\"",
    "HEADERS=x-team=%s,x-set=prod",
    "AUTH=user:%s",
    "AZURE=AccountName=a;AccountKey=%s;EndpointSuffix=core.test",
    "SENTRY_DSN=https://%s@o1.ingest.test/2",
    "DEPLOY_HOOK=https://hooks.test/deploy/%s",
    "# https://hooks.test/services/%s",
    "RPC=https://rpc.test/?apikey=%s",
    "%s",
    "%s=",
    "this line does not parse %s",
    "KEY=first\\\n%s",
    "curl -H 'X-Key: %s' https://api.test/",
});

TEST(DotenvSecretsProperty, EveryWayToWriteOneIsMaskedAndProtected) {
  rig::Fakes fakes;
  for (int round = 0; round < 40; ++round) {
    for (size_t way = 0; way < kWaysToWrite.size(); ++way) {
      const std::string secret =
          way < kLabelledLines && round % 2 == 0 ? "Tr0ub" + fakes.text(5) : fakes.text(28);
      const std::string text =
          replaced("PORT=3000\n" + replaced(kWaysToWrite.at(way), "%s", secret) + "\nDEBUG=true\n", "\n",
                   round % 3 == 0 ? "\r\n" : "\n");
      EXPECT_THAT(without_secrets(text),
                  AllOf(Not(HasSubstr(secret.substr(4))), HasSubstr("PORT=3000"), HasSubstr("DEBUG=true")))
          << text;
      EXPECT_THAT(protected_in(text), Contains(HasSubstr(secret))) << text;
    }
  }
}

TEST(DotenvSecretsProperty, TheyLieInOrderAndApart) {
  rig::Fakes fakes;
  const std::string word = fakes.text(20);
  for (int round = 0; round < 5000; ++round) {
    const std::string text =
        fakes.mixture({"KEY=", "password", "a://", "u:", "@", word, "\"", "'", "\\", "\n", " ", "#", ",", "=",
                       "${", "-----BEGIN ", "PRIVATE KEY", "-----END ", "-----"},
                      14);
    size_t last = 0;
    for (const DotenvSecret& secret : secrets_in_dotenv(text)) {
      ASSERT_TRUE(last <= secret.begin && secret.begin < secret.end && secret.end <= text.size()) << text;
      last = secret.end;
    }
  }
}

TEST(DotenvSecrets, APasswordAtLocalhostKnowsItsPort) {
  const auto port_of = [](const std::string& place) {
    return secrets_in_dotenv("U=postgres://a:Tr0ub4dor3@" + place).at(0).local_port;
  };
  EXPECT_EQ(port_of("localhost:5433/app"), 5433);
  EXPECT_EQ(port_of("127.0.0.1/app"), 5432);
  EXPECT_EQ(port_of("localhost.corp.test:5432/app"), std::nullopt);
}

TEST(DotenvSecrets, NoAssignmentIsLostToACommentAColonOrAnOpenQuote) {
  std::vector<std::string> values;
  for (const DotenvEntry& entry : parse_dotenv_and_its_comments("#A=1\nB: 2 # C=3\nD=\"open\nE=\"5\"\n"))
    values.push_back(entry.value);
  EXPECT_THAT(values, ElementsAre("1", "2", "3", "\"open", "5"));
}

TEST(DotenvSecrets, OfSeveralLinesOnlyTheSecretPartsCount) {
  rig::Fakes fakes;
  const std::string lines = fakes.text(64) + "\n" + fakes.text(64);
  EXPECT_THAT(secrets_in_variable("PEM", std::string("-----BEGIN PRIVATE") + " KEY-----\n" + lines +
                                             "\n-----END PRIVATE KEY-----"),
              ElementsAre(lines.substr(48, 16) + lines.substr(65)));
  EXPECT_THAT(
      secrets_in_variable("CA", "-----BEGIN CERTIFICATE-----\n" + lines + "\n-----END CERTIFICATE-----"),
      IsEmpty());
  EXPECT_THAT(
      secrets_in_value("[default]\nendpoint = https://storage.corp.test\nkey = " + lines.substr(0, 30)),
      ElementsAre(lines.substr(0, 30)));
}

}  // namespace
}  // namespace postern
