/** The model sees only the names of variables, so a message says which of them hold its files. */
export const mention = (text: string, files: [variable: string, file: File][]) =>
  [text, files.map(([variable, { name }]) => `[Attached: ${name}, at \${{${variable}}}]`).join('\n')].filter(Boolean).join('\n\n')

const mentioned = /^\[Attached: (.+), at \$\{\{\w+\}\}\]$/gm

/** Undoes mention. */
export const withoutMentions = (message: string) => ({
  text: message.replace(mentioned, '').trim(),
  files: [...message.matchAll(mentioned)].map(([, name = '']) => name),
})
