- {role: system, content: Be brief.}
- role: user
  content: "Say: {{say}}"
