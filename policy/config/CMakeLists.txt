room(config USES content rules HIDES PkgConfig::re2)

file(RELATIVE_PATH source_directory ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
# `postern learn` takes the first that fits, so a provider comes before its agent.
foreach(name anthropic openai gemini bedrock vertex copilot github npm pypi cargo go maven huggingface
             claude-code codex gemini-cli)
  string(MAKE_C_IDENTIFIER ${name} array)
  string(APPEND arrays "constexpr uint8_t k_${array}[] = {\n#embed \"${source_directory}/presets/${name}.yaml\"\n};\n")
  string(APPEND templates "{\"${name}\", k_${array}},")
endforeach()
file(CONFIGURE OUTPUT presets.inc CONTENT "@arrays@constexpr auto kTemplates = std::to_array<Template>({@templates@});\n" @ONLY)
target_include_directories(config PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
