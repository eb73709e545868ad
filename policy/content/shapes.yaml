# The bodies of models' APIs. The sources are the providers' own clients:
#   @anthropic-ai/sdk 1.25.0, openai 7.83.0, @google/genai 3.12.0, @aws-sdk/client-bedrock-runtime 3.1198.0,
#   Claude Code 2.1.361, Codex 0.182.0, Gemini CLI 0.72.0 and Copilot CLI 1.0.102.
# OpenAI's guide to web search says that the preview tools ignore the switch.
# tests/sdk fails on a member or tool type of the first three that is not classified.
#
# A shape maps keys, separated by spaces, to attributes: a role, a reach (both in shapes.h), and the shape of an
# object. A list stands for any of its items.
#
#   plain       The default role: a string that is a URL is evaluated as a fetch.
#   text        A string is inert. An object is still read.
#   skip        The value is inert, with everything below it.
#   call_data   The same in an item whose type is listed under `calls`, or that has none. Elsewhere its URLs count.
#   each:SHAPE  The shape of an object in a list, if it differs.
#   wrapped     Removing this tool removes the enclosing list item.
#   "*SUFFIX"   Any other key with that suffix.
#   +           The shape to inherit members and types from.
#
# GROUP_other is the default for `+` and for a member's shape. It reads what is unknown, so nothing in it is inert.
shapes:
  anthropic:
    anthropic_other:
      type: type
      model: other_model
      "tools *tools tool definition": anthropic_tool
      tool_choice: [choice, tool_choice]
      mcp_servers: {url: post}
      allowed_domains: domain
      source: {url: get}
      # Other vendors' models at Bedrock and Vertex.
      s3Location: {uri: get}
      s3Uri: post
      document_url: get
      image_url: [get, {url: get}]
      "*": anthropic_other
    anthropic:
      model: model
      requests: {params: anthropic}
      fallbacks: [fallbacks, {output_config: anthropic_output}]
      messages: {content: [text, anthropic_block], output_config: anthropic_output}
      system: [text, anthropic_block]
      prompt stop_sequences: text
      metadata: skip
      output_config: anthropic_output
      output_format: {schema: skip}
      compaction: {instructions: text}
      context_management: {edits: {instructions: text}}
      # Claude Code's permission rules, remotes and open tabs, as input to a classifier.
      safeguards: {classifier_context: skip}
    anthropic_output: {format: {schema: skip}}
    anthropic_block:
      text thinking signature title context encrypted_content: text
      content: [text, anthropic_block]
      data: document
      url: result_url
      source: [result_url, {url: get, data: document, content: [text, anthropic_block]}]
      tool definition: [wrapped, anthropic_tool]
      tool_changes: anthropic_block
      citations: skip
      input: [call_data, call_members]
      # Tools' results, and the record of an earlier fallback.
      stdout stderr lines error_message: text
      tabs state_changes from to: [call_data, call_members]
    anthropic_tool:
      name: name
      description: text
      input_schema input_examples: skip
      configs: plain_data
      definition: [wrapped, anthropic_tool]
      "*": [anthropic_other, "each:anthropic_tool"]

    # Converse, and the bodies that each vendor's models take at Bedrock and Vertex.
    any_vendor:
      +: anthropic
      messages system: [text, any_block]
      input: [text, any_vendor]
      converse additionalModelRequestFields: any_vendor
      inputText texts message preamble query documents: [text, any_block]
      inferenceConfig: {stopSequences: text}
      promptVariables: {+: none, "*": any_block}
      tools: any_tool
      toolConfig: {tools: any_tool}
      outputConfig: {format: {schema: skip}, textFormat: skip}
      document: any_block
      invokeModel requestMetadata response_format: skip
    any_block:
      +: anthropic_block
      content text: [text, any_block]
      image document video audio toolUse toolResult reasoningContent reasoningText guardContent: any_block
      tool_calls function: any_block
      searchResult: {source title: text, content: any_block}
      source: [result_url, {url: get, data: document, bytes: media, text: text, content: [text, any_block]}]
      json arguments citationsContent: skip
    any_tool:
      +: anthropic_tool
      toolSpec function: {description: text, inputSchema parameters: skip}
      systemTool: unknown

  openai:
    openai_other:
      type: type
      model: other_model
      "tools *tools tool definition": openai_tool
      tool_choice: [choice, tool_choice]
      external_web_access: switch
      web_search_options: browse
      network_policy: openai_network
      connector_id tunnel_id: network
      server_url: post
      image_url audio_url video_url: [get, {url: get}]
      file_url: get
      file_data: media
      "*": openai_other
    openai:
      model: model
      response session: openai
      input messages item items content prediction: [text, openai_item]
      prompt: [text, {variables: {+: none, "*": [text, openai_item]}}]
      instructions stop suffix markup user safety_identifier prompt_cache_key: text
      questions: {instructions: [text, openai_item], choices levels: {value label description: text}}
      audio: [media, {input: {transcription: {prompt keywords: text}}}]
      data: media
      input_file_id: unseen
      text: {format: openai_format}
      response_format: {json_schema: openai_format}
      functions: openai_function
      tracing: {metadata: skip}
      metadata client_metadata: skip
    openai_item:
      content output summary tool_calls function function_call custom reasoning_details: [text, openai_item]
      text: [text, {format: openai_format}]
      refusal transcript filename encrypted_content reasoning reasoning_content: text
      audio: media
      input_audio: {data: media}
      data: [media, call_members]
      # Tools' arguments and results.
      input result code stdout stderr revised_prompt reason queries: text
      arguments action actions operation results outputs error: [call_data, call_members]
      annotations logprobs svg_usage metadata internal_chat_message_metadata_passthrough: skip
    openai_function: {description: text, parameters: skip}
    openai_format: {description definition: text, schema: skip, grammar: openai_format}
    openai_tool:
      name: name
      description server_description: text
      parameters input_schema output_schema annotations filters headers: skip
      function: openai_function
      custom: {description: text, format: openai_format}
      format: openai_format
      google_search: search
      url_context: browse
      # In a configuration_update.
      add replace: openai_tool
      definition: [wrapped, openai_tool]
      remove reference: plain_data
      "*": [openai_other, "each:openai_tool"]
    openai_network: {allowed_domains: domain}
    # Codex's own search. The request is the tool.
    openai_search:
      +: none
      model: model
      input: [text, openai_item]
      commands: {"*": {ref_id: page, q pattern: text}}
      settings: [switch, openai_search_settings]
      "tools *tools": openai_tool
      metadata client_metadata: skip
      "*": openai_other
    openai_search_settings: {external_web_access: switch}

  gemini:
    gemini_other:
      type: type
      model modelName: other_model
      "tools *tools tool": gemini_tool
      tool_choice functionCallingConfig: [choice, tool_choice]
      googleSearch googleSearchRetrieval enterpriseWebSearch googleMaps: search
      urlContext exaAiSearch parallelAiSearch exa_ai_search_config parallel_ai_search_config: browse
      fileUri gcsUri uri: get
      storageUri outputUri outputUriPrefix: post
      streamableHttpTransport: {url: post}
      externalApi: {endpoint: post}
      "*": gemini_other
    # With Code Assist's wrapper, batches, caches, the Live API and Interactions.
    gemini:
      model: model
      request requests generateContentRequest setup contextUpdate batch inputConfig generationConfig: gemini
      contents content systemInstruction input instances clientContent realtimeInput toolResponse: [text, gemini_part]
      title displayName stopSequences: text
      fileName gcsSource bigquerySource: unseen
      agent: browse
      environment: network
      webhookConfig: {uris: post, user_metadata: skip}
      routingConfig: {autoMode: any_model}
      modelSelectionConfig modelConfig: any_model
      responseFormat: gemini_format
      responseSchema responseJsonSchema labels metadata: skip
    # In Interactions it may be a JSON schema itself.
    gemini_format:
      gcsUri: post
      video text: gemini_format
      $schema $id $ref $defs definitions properties patternProperties additionalProperties items prefixItems: skip
      anyOf oneOf allOf not if then else enum const default examples title description: skip
    gemini_part:
      parts turns content summary: [text, gemini_part]
      functionCall functionResponse functionResponses toolCall toolResponse: gemini_part
      inlineData mediaChunks audio video executableCode codeExecutionResult audioTranscription: gemini_part
      text prompt title code output signature thoughtSignature displayName: text
      data: media
      args partialArgs arguments response error annotations partMetadata: skip
      result: [skip, "each:gemini_result"]
      removed_tools: plain_data
    gemini_result:
      +: gemini_part
      url description short_description search_suggestions: text
      places parameters: skip
    # A tool has a `type` in Interactions. Elsewhere each member is a tool.
    gemini_tool:
      name: name
      description short_description: text
      functionDeclarations parameters headers: skip
      url: post
      retrieval_types: subtype
      retrieval: gemini_retrieval
      mcpServers: {streamableHttpTransport: {url: post, headers: skip}}
      codeExecution computerUse fileSearch: plain
      allowed_tools: plain_data
      defer_loading execution environment excluded_predefined_functions disabled_safety_policies: plain
      enable_prompt_injection_detection file_search_store_names metadata_filter top_k: plain
      enable_widget latitude longitude search_types rag_store_config vertex_ai_search_config: plain
      "*": unknown
    gemini_retrieval:
      disableAttribution vertexAiSearch vertexRagStore: plain
      "*": unknown

  common:
    # These name tools, and declare none.
    tool_choice: {"*": [choice, tool_choice]}
    plain_data: {"*": plain_data}
    call_members: {"*tools": [call_data, browse], "*": [call_data, call_members]}

  # Any dialect's answer, or one of its events. Only where a provider writes is a number taken.
  answer:
    answer:
      usage:
        input_tokens: input
        prompt_tokens: input
        total_input_tokens: input
        cache_read_input_tokens: cache_read
        cache_creation_input_tokens: cache_write
        cacheWriteInputTokens: cache_write
        total_tool_use_tokens: tool_input
        input_tokens_details: {cached_tokens: cached}
        input_token_details: {cached_tokens: cached}
        prompt_tokens_details: {cached_tokens: cached}
        total_cached_tokens: cached
        output_tokens: output
        completion_tokens: output
        total_output_tokens: output
        total_thought_tokens: thoughts
        # Anthropic's totals leave out compaction.
        iterations: {input_tokens: pass_input, cache_creation_input_tokens: pass_input,
                     cache_read_input_tokens: pass_cached, output_tokens: pass_output}
      usageMetadata:
        promptTokenCount: input
        toolUsePromptTokenCount: tool_input
        cachedContentTokenCount: cached
        candidatesTokenCount: output
        responseTokenCount: output
        thoughtsTokenCount: thoughts
      amazon-bedrock-invocationMetrics: {inputTokenCount: input, outputTokenCount: output}
      tool_usage:
        image_gen: {input_tokens: image_input, cached_tokens: image_cached, output_tokens: image_output}
      message: answer
      response: answer
      interaction: answer
      bytes: event
      error: error
      delta: [text, written]
      choices: written
      candidates: written
      content: written
      output: written
    written:
      text: text
      thinking: text
      partial_json: text
      arguments: text
      content: [text, written]
      "*": written

# The reach of each `type`, with or without a date suffix. The first match holds. Any other type is unknown in a
# shape with `is_tool`, and no tool elsewhere.
#
#   off      The switch's value that restricts a search to the provider's index.
#   results  The types of replayed search results, in which a `result_url` is inert.
#   calls    The types of tools' calls and results, in which `call_data` is inert.
types:
  anthropic_other: {search: web_search, browse: web_fetch}
  anthropic_block:
    results: [web_search_result, web_fetch_result, search_result]
    calls: ["*tool_use", "*_result", browser_state, fallback]
  openai_item: {calls: ["*_call", "*_output", mcp_approval_request, mcp_list_tools, reasoning]}
  anthropic_tool:
    is_tool: true
    local: ["", custom, function, advisor, bash, browser_toolset, code_execution, computer, computer_toolset, mcp_toolset,
            memory, text_editor, tool_search_tool_bm25, tool_search_tool_regex, wait,
            tool_definition, tool_reference, mcp_tool_reference, mcp_toolset_reference]
    search: web_search
    browse: "web_fetch*"
  openai_other: {switched: web_search, browse: web_search_preview, off: "false"}
  openai_tool:
    is_tool: true
    local: ["", function, custom, namespace, mcp, file_search, computer, computer_use_preview, code_interpreter,
            image_generation, local_shell, shell, apply_patch, tool_search, programmatic_tool_calling, clock, video_read]
    browse: "web_search_preview*"
    switched: web_search
    off: "false"
  openai_network: {is_tool: true, local: disabled, network: "*", off: "false"}
  openai_search: {is_tool: true, switched: "*", off: '{"external_web_access":false}'}
  openai_search_settings: {is_tool: true, switched: "*", off: "false"}
  gemini_other: {search: [google_search, google_maps], browse: url_context}
  gemini_tool:
    is_tool: true
    local: ["", function, code_execution, computer_use, file_search, mcp_server, retrieval, tool_search,
            vertex_ai_search, rag_store]
    search: [google_search, google_maps]
    browse: [url_context, exa_ai_search, parallel_ai_search]
