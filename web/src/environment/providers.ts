/** Model providers whose address is the same for everyone. docs/models.md has the others. */
export const providers = [
  { slug: 'openai', label: 'OpenAI', baseUrl: 'https://api.openai.com/v1' },
  { slug: 'anthropic', label: 'Anthropic', baseUrl: 'https://api.anthropic.com/v1' },
  { slug: 'gemini', label: 'Gemini', baseUrl: 'https://generativelanguage.googleapis.com/v1beta/openai' },
  { slug: 'openrouter', label: 'OpenRouter', baseUrl: 'https://openrouter.ai/api/v1' },
  { slug: 'ollama', label: 'Ollama', baseUrl: 'http://localhost:11434/v1' },
  { slug: 'model', label: 'Another endpoint', baseUrl: '' },
]
