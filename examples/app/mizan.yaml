defaultModel: openai:gpt-6-luna
maxCalls: 500
