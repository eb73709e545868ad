# For each SDK in tests/clients:
#   shape           The shape in policy/content/shapes.yaml that reads its requests.
#   roots           Its request types, by file.
#   client_options  Members that the SDK does not send.
#   plain           Members that need no entry in shapes.yaml, by the keys of their parents: the default check for URLs
#                   is enough, since they declare no tool and choose no model. The lists are model-labelled, from the types.
anthropic:
  shape: anthropic
  roots:
    "@anthropic-ai/sdk/resources/messages/messages.d.ts": [MessageCreateParams, MessageCountTokensParams]
    "@anthropic-ai/sdk/resources/messages/batches.d.ts": BatchCreateParams
    "@anthropic-ai/sdk/resources/beta/messages/messages.d.ts": [MessageCreateParams, MessageCountTokensParams]
    "@anthropic-ai/sdk/resources/beta/messages/batches.d.ts": BatchCreateParams
  client_options: [betas]
  plain:
    billing_policy: [bill_to]
    block_binding: [prefix_mismatch_behavior]
    cache_control caching: [ttl]
    caller: [tool_id]
    citations tool_configuration: [enabled]
    clear_at_least keep trigger: [value]
    container: [id, skills]
    content: [cache_control, caller, encrypted_stdout, error_code, file_id, file_type, id, is_error, is_file_update,
        mcp_server_name, name, new_lines, new_start, num_lines, old_lines, old_start, page_age, retrieved_at,
        return_code, server_name, start_line, status, stop_reason, tool_name, tool_references, tool_use_id,
        toolset_name, total_lines, transformations, trigger]
    default_config: [defer_loading, enabled]
    definition tools: [allowed_callers, blocked_domains, cache_control, caching, citations, default_config,
        defer_loading, display_height_px, display_number, display_width_px, eager_input_streaming, enable_zoom,
        max_characters, max_content_tokens, max_tokens, max_uses, max_wait_seconds, mcp_server_name, response_inclusion,
        strict, url_sources, use_cache, user_location]
    diagnostics thread: [previous_message_id]
    edits: [clear_at_least, clear_tool_inputs, keep, pause_after_compaction, trigger]
    fallback_credit_token: [mode, token]
    fallbacks: ["*", max_tokens, speed, thinking]
    mcp_servers: [authorization_token, name, tool_configuration]
    messages: [clear_at, role]
    output_config: [effort, task_budget]
    params request: [billing_policy, cache_control, container, diagnostics, fallback_credit_token, inference_geo,
        max_tokens, resumption, server_timeout_minutes, service_tier, speed, stream, thinking, thread, user_profile_id,
        workspace_id]
    requests: [custom_id]
    resumption: [token]
    skills: [skill_id, version]
    source: [file_id, media_type]
    system tool_changes: [cache_control]
    task_budget: [remaining, total]
    thinking: [block_binding, budget_tokens, display]
    tool: [server_name]
    tool_references: [cache_control, tool_name]
    transformations: [oversized_image]
    url_sources: [client_tool_results, server_tool_results, user_input]
    user_location: [city, country, region, timezone]

openai:
  shape: openai
  roots:
    openai/resources/responses/responses.d.ts: [ResponseCreateParams, ResponsesClientEvent, ResponseCompactParams]
    openai/resources/responses/input-tokens.d.ts: InputTokenCountParams
    openai/resources/beta/responses/responses.d.ts: [ResponseCreateParams, BetaResponsesClientEvent]
    openai/resources/chat/completions/completions.d.ts: ChatCompletionCreateParams
    openai/resources/completions.d.ts: CompletionCreateParams
    openai/resources/decisions.d.ts: DecisionCreateParams
    openai/resources/embeddings.d.ts: EmbeddingCreateParams
    openai/resources/moderations.d.ts: ModerationCreateParams
    openai/resources/images.d.ts: [ImageGenerateParams, ImageEditParams]
    openai/resources/batches.d.ts: BatchCreateParams
    openai/resources/containers/containers.d.ts: ContainerCreateParams
    openai/resources/conversations/conversations.d.ts: ConversationCreateParams
    openai/resources/realtime/realtime.d.ts: RealtimeClientEvent
    openai/resources/realtime/client-secrets.d.ts: ClientSecretCreateParams
  client_options: [betas]
  plain:
    access_programs: [cyber]
    acknowledged_safety_checks pending_safety_checks: [code, id, message]
    agent: [agent_name]
    allowed_tools always never: [read_only, tool_names]
    approximate: [city, country, region, timezone]
    audio: [format, id, output, start_seconds, voice]
    background_options: [completion_window, continuation_id]
    caller: [caller_id]
    container: [file_ids, memory_limit]
    content: [buffer_id, detail, execution, file, file_id, format, prompt_cache_breakpoint, video_id]
    context_management: [compact_threshold]
    conversation tool_calls voice: [id]
    crop: [height, width, x, y]
    custom function_call functions questions: [name]
    definition tools: [action, allowed_callers, async, authorization, background, complexity, container, defer_loading,
        display_height, display_width, environment, execution, frame_count, frame_duration_ms, image_settings,
        input_fidelity, input_image_mask, max_num_results, moderation, output_compression, output_format,
        partial_images, quality, ranking_options, require_approval, search_content_types, search_context_size,
        server_label, size, strict, svg, user_location, vector_store_ids]
    domain_secrets: [domain, name, value]
    environment: [container_id, file_ids, memory_limit, skills]
    experimental: [persistent]
    expires_after: [anchor, minutes, seconds]
    file: [file_id, filename]
    format: [name, rate, sample_rate, strict, syntax]
    frames: [crop, fps, size, timestamp_seconds]
    function json_schema: [name, strict]
    grammar: [syntax]
    hybrid_search: [embedding_weight, text_weight]
    image: [context_compression]
    image_settings: [caption, max_results]
    image_url instructions: [detail]
    images input_image_mask: [file_id]
    input: [acknowledged_safety_checks, agent, approval_request_id, approve, async, author, background, call_id, caller,
        compression, container_id, current_time, deadline, end_seconds, environment, execution, file_id, fingerprint,
        format, frames, id, max_output_length, modalities, mode, name, namespace, noise_reduction, object,
        output_format, pending_safety_checks, phase, quality, recipient, role, server_label, size, start_seconds,
        status, turn_detection, video_id]
    input_audio: [format]
    item: [approval_request_id, approve, call_id, id, name, object, role, server_label, status]
    items: [acknowledged_safety_checks, approval_request_id, approve, async, background, call_id, caller, container_id,
        environment, execution, fingerprint, id, max_output_length, name, namespace, output_format,
        pending_safety_checks, phase, quality, role, server_label, size, status]
    logit_bias: ["*"]
    messages: [name, role, tool_call_id]
    moderation: [policy]
    multi_agent: [enabled, max_concurrent_subagents]
    network_policy: [domain_secrets]
    noise_reduction: [strength]
    outcome: [exit_code]
    output: [detail, duration_seconds, file_id, format, frames, has_audio, height, mode, outcome,
        prompt_cache_breakpoint, source_fps, speed, voice, width]
    output_expires_after: [anchor, seconds]
    persistent: [deadline]
    policy: [input, output]
    prompt: [id, version]
    prompt_cache_breakpoint: [mode, ttl]
    prompt_cache_options: [comparison_response_id, mode, prewarm, ttl]
    ranking_options: [hybrid_search, ranker, score_threshold]
    reasoning: [context, effort, experimental, generate_summary, mode, summary]
    request: [access_programs, audio_end_ms, background, background_options, best_of, buffer_id, completion_window,
        complexity, content_index, context_management, conversation, dimensions, echo, encoding_format,
        encrypted_edit_state, endpoint, event_id, expires_after, file_ids, frame_count, frame_duration_ms,
        frequency_penalty, function_call, generate, image, images, include, input_fidelity, item_id, logit_bias,
        logprobs, mask, max_completion_tokens, max_output_tokens, max_tokens, max_tool_calls, memory_limit, modalities,
        moderation, multi_agent, n, name, output_compression, output_expires_after, output_format, parallel_tool_calls,
        partial_images, personality, presence_penalty, previous_item_id, previous_request_id, previous_response_id,
        prompt_cache_options, prompt_cache_retention, quality, reasoning, reasoning_effort, response_id, seed,
        service_tier, size, skills, storage_routing, store, stream, stream_id, stream_options, style, svg, temperature,
        top_logprobs, top_p, truncation, verbosity]
    require_approval: [always, never]
    response: [conversation, max_output_tokens, output_modalities, parallel_tool_calls, reasoning]
    session: [include, max_output_tokens, output_modalities, parallel_tool_calls, reasoning, truncation]
    size: [height, width]
    skills: [description, name, path, skill_id, source, version]
    source: [data, media_type]
    storage_routing: [routing_key]
    stream_options: [include_obfuscation, include_usage]
    svg: [reasoning]
    text: [verbosity]
    token_limits: [post_instructions]
    tracing: [group_id, workflow_name]
    transcription: [delay, language, languages]
    truncation: [retention_ratio, token_limits]
    turn_detection: [create_response, eagerness, idle_timeout_ms, interrupt_response, prefix_padding_ms,
        silence_duration_ms, threshold]
    user_location: [approximate, city, country, region, timezone]
    variables*: [detail, file_id, prompt_cache_breakpoint]
    web_search_options: [search_context_size, user_location]

gemini:
  shape: gemini
  roots:
    "@google/genai/dist/genai.d.ts": [CreateModelInteraction, CreateAgentInteraction, GenerateContentConfig, GenerationConfig,
                                      LiveClientMessage, CreateCachedContentConfig, EmbedContentConfig]
  client_options: [httpOptions, abortSignal, automaticFunctionCalling, automaticContinuation]
  plain:
    agent_config: ["*", collaborative_planning, enable_bigquery_tool, find_request, fix_request, max_total_tokens,
        session_config, session_id, thinking_summaries, visualization]
    allowlist: [credential, domain, transform]
    apiAuth: [apiKeyConfig]
    apiKeyConfig: [apiKeySecret, apiKeySecretVersion, apiKeyString, httpElementLocation, name]
    audio: [bitRate, delivery, mimeType, sampleRate]
    audioMetadata: [endOffset, startOffset]
    audioTranscription: [endOffset, finished, languageCode, speakerLabel, startOffset, words]
    audioTranscriptionConfig inputAudioTranscription outputAudioTranscription: [adaptationPhrases, customVocabulary,
        diarization, languageAuto, languageCodes, languageHints, mode, sourceText, wordTimestamp]
    audio_config: [end_of_speech_sensitivity, input_stream, prefix_padding_ms, silence_duration_ms, standby_config,
        start_of_speech_sensitivity, vad_mode]
    authConfig: [apiKey, apiKeyConfig, authType, googleServiceAccountConfig, httpBasicAuthConfig, oauthConfig,
        oidcConfig]
    autoMode: [modelRoutingPreference]
    automaticActivityDetection: [disabled, endOfSpeechSensitivity, prefixPaddingMs, silenceDurationMs,
        startOfSpeechSensitivity]
    avatarConfig: [audioBitrateBps, avatarName, customizedAvatar, videoBitrateBps]
    cacheControl cache_control: [mode]
    clientContent: [turnComplete]
    codeExecutionResult: [id, outcome]
    computerUse: [disabledSafetyPolicies, enablePromptInjectionDetection, environment, excludedPredefinedFunctions]
    content: [channels, mime_type, name, processing, resolution, sample_rate]
    contents systemInstruction: [audioMetadata, documentMetadata, fileData, imageMetadata, mediaProcessing,
        mediaResolution, role, speechMetadata, spreadsheetMetadata, thought, videoMetadata]
    contextWindowCompression: [slidingWindow, triggerTokens]
    customConfigs custom_config env transform: ["*"]
    customizedAvatar: [imageData, imageMimeType]
    dataStoreSpecs: [dataStore, filter]
    documentMetadata: [contentLayers, endPage, startPage]
    dynamicRetrievalConfig: [dynamicThreshold, mode]
    elasticSearchParams: [index, numHits, searchTemplate]
    enterpriseWebSearch: [blockingConfidence, excludeDomains]
    env*: [credential, value]
    environment: [custom_config, env, environment_id, mode, network, sources]
    exaAiSearch: [apiKey, customConfigs]
    exa_ai_search_config parallel_ai_search_config: [api_key, custom_config]
    executableCode: [id, language]
    externalApi: [apiAuth, apiSpec, authConfig, elasticSearchParams, simpleSearchParams]
    fileData: [displayName, mimeType]
    fileSearch: [fileSearchStoreNames, metadataFilter, topK]
    filter: [metadataFilter, metadata_filter, vectorDistanceThreshold, vectorSimilarityThreshold,
        vector_distance_threshold, vector_similarity_threshold]
    find_request: [description, finding_id, mode, source_files]
    fix_request: [description, finding_id, source_files]
    functionCall: [id, name, willContinue]
    functionResponse functionResponses: [id, name, scheduling, willContinue]
    generationConfig: [audioTimestamp, audioTranscriptionConfig, candidateCount, enableAffectiveDialog,
        enableEnhancedCivicAnswers, frequencyPenalty, logprobs, maxOutputTokens, mediaResolution, presencePenalty,
        responseLogprobs, responseMimeType, responseModalities, seed, speechConfig, temperature, thinkingConfig, topK,
        topP, translationConfig]
    generation_config: [audio_config, image_config, max_output_tokens, proactivity_config, seed, speech_config,
        stream_function_call_arguments, temperature, thinking_level, thinking_summaries, top_p, transcription_config,
        video_config]
    googleMaps: [authConfig, enableWidget, groundingTypes]
    googleSearch: [blockingConfidence, excludeDomains, searchTypes, timeRangeFilter]
    googleSearchRetrieval: [dynamicRetrievalConfig]
    googleServiceAccountConfig: [serviceAccount]
    groundingTypes: [places, routing]
    historyConfig: [initialHistoryInClientContent]
    httpBasicAuthConfig: [credentialSecret]
    hybridSearch hybrid_search: [alpha]
    image: [aspectRatio, delivery, imageSize, mimeType]
    imageConfig: [aspectRatio, background, imageOutputOptions, imageSize, outputCompressionQuality, outputMimeType,
        personGeneration, prominentPeople, task]
    imageMetadata: [referenceType]
    imageOutputOptions: [compressionQuality, mimeType]
    image_config: [aspect_ratio, image_size, person_generation, prominent_people, task]
    inlineData mediaChunks text: [mimeType]
    input: [call_id, channels, id, is_error, mime_type, name, processing, resolution, retrieval_type, sample_rate,
        search_type, server_name]
    input_stream: [mime_type]
    languageHints: [languageCodes]
    latLng: [latitude, longitude]
    mcpServers: [name]
    mediaResolution: [level, numTokens]
    mode: [diarization_mode, source_text, timestamp_granularities]
    modelArmorConfig: [promptTemplateName, responseTemplateName]
    modelSelectionConfig: [featureSelectionPreference]
    multiSpeakerVoiceConfig: [speakerVoiceConfigs]
    network: [allowlist]
    oauthConfig: [accessToken, serviceAccount]
    oidcConfig: [idToken, serviceAccount]
    page_options: [content_layers, end_page, start_page]
    parallelAiSearch: [apiKey, customConfigs, enableDataRetention, enableZeroDataRetention]
    parts: [audioMetadata, documentMetadata, fileData, imageMetadata, mediaProcessing, mediaResolution, speechMetadata,
        spreadsheetMetadata, thought, videoMetadata]
    prebuiltVoiceConfig: [voiceName]
    proactivity: [proactiveAudio, proactiveVideo]
    proactivity_config: [proactive_audio, proactive_video]
    processing: [content_layers, end_offset, fps, page_options, spreadsheet_options, start_offset]
    ragResources: [ragCorpus, ragFileIds]
    ragRetrievalConfig: [filter, hybridSearch, ranking, topK]
    rag_resources: [rag_corpus, rag_file_ids]
    rag_retrieval_config: [filter, hybrid_search, ranking, top_k]
    rag_store_config: [rag_resources, rag_retrieval_config, similarity_top_k, vector_distance_threshold]
    ranking: [llmRanker, rankService, rank_service, ranking_config]
    realtimeInput: [activityEnd, activityStart, audioStreamEnd]
    realtimeInputConfig: [activityHandling, automaticActivityDetection, interimTranscriptTimestampEnabled, turnCoverage]
    replicatedVoiceConfig: [consentAudio, mimeType, voiceConsentSignature, voiceSampleAudio]
    request: [agent_config, audioTimestamp, audioTrackExtraction, audioTranscriptionConfig, autoTruncate, background,
        cacheControl, cache_control, cachedContent, cached_content, candidateCount, continuationToken,
        continuation_token, documentOcr, enableAffectiveDialog, enableEnhancedCivicAnswers, expireTime,
        frequencyPenalty, generationOutputConfig, imageConfig, input_mode, kmsKeyName, logprobs, maxOutputTokens,
        mediaResolution, mimeType, modelArmorConfig, outputDimensionality, presencePenalty, previous_interaction_id,
        responseLogprobs, responseMimeType, responseModalities, response_mime_type, response_modalities, safetySettings,
        safety_settings, seed, serviceTier, service_tier, speechConfig, store, stream, taskType, temperature,
        thinkingConfig, toolConfig, topK, topP, translationConfig, ttl]
    responseFormat: [audio, image]
    response_format: ["*", aspect_ratio, background, bit_rate, delivery, duration, image_size, mime_type, resolution,
        sample_rate]
    result: [channels, defer_loading, mime_type, name, processing, resolution, sample_rate, status,
        widget_context_token]
    retrievalConfig: [languageCode, latLng]
    routingConfig: [manualMode]
    safetySettings: [category, method, threshold]
    safety_settings: [method, threshold]
    searchTypes: [imageSearch, webSearch]
    sessionResumption: [handle, transparent]
    session_config: [max_rounds]
    setup: [avatarConfig, contextWindowCompression, explicitVadSignal, historyConfig, inputAudioTranscription,
        outputAudioTranscription, proactivity, realtimeInputConfig, safetySettings, sessionResumption]
    slidingWindow: [targetTokens]
    source_files: [content, path]
    sources: [content, encoding, source, target]
    speakerVoiceConfigs: [speaker, voiceConfig]
    speakers: [language, speaker, voice]
    speechConfig: [languageCode, multiSpeakerVoiceConfig, textNormalization, voiceConfig]
    speechMetadata: [speaker, style]
    speech_config: [language, speaker, speakers, text_normalization, voice]
    spreadsheetMetadata: [contentLayers, sheetIndex, visibleCells]
    spreadsheet_options: [content_layers, sheet_index, visible_cells]
    standby_config: [idle_timeout_seconds]
    streamableHttpTransport: [sseReadTimeout, terminateOnClose, timeout]
    summary: [mime_type, resolution]
    thinkingConfig: [includeThoughts, thinkingBudget, thinkingLevel]
    timeRangeFilter: [endTime, startTime]
    toolCall: [id, toolName, toolType]
    toolConfig: [includeServerSideToolInvocations, retrievalConfig]
    toolResponse: [id, toolType]
    transcription_config: [adaptation_phrases, custom_vocabulary, diarization_mode, language_codes, language_hints,
        mode, timestamp_granularities]
    translationConfig: [echoTargetLanguage, targetLanguageCode]
    turns: [role]
    vertexAiSearch: [dataStoreSpecs, datastore, engine, filter, maxResults]
    vertexRagStore: [ragCorpora, ragResources, ragRetrievalConfig, similarityTopK, storeContext,
        vectorDistanceThreshold]
    vertex_ai_search_config: [datastores, engine]
    video: [aspectRatio, delivery, duration, mimeType, resolution]
    videoMetadata: [contentLayers, endOffset, fps, startOffset]
    video_config: [task]
    voiceConfig: [prebuiltVoiceConfig, replicatedVoiceConfig, voice]
    voiceConsentSignature: [signature]
    words: [endOffset, startOffset, word]
