import type { Attached } from './fire'

/** The model sees only the names of variables, so a message says which of them hold its files. */
export const mention = (text: string, files: Attached[]) =>
  [text, files.map(([variable, { name }]) => `[Attached: ${name}, at \${{${variable}}}]`).join('\n')].filter(Boolean).join('\n\n')

const mentioned = /^\[Attached: (.+), at \$\{\{\w+\}\}\]$/gm

/** Undoes mention. */
export const withoutMentions = (message: string) => ({
  text: message.replace(mentioned, '').trim(),
  files: [...message.matchAll(mentioned)].map(([, name = '']) => name),
})

/** Gives each file a variable: those that the trigger requires, and then ones that earlier messages have not used. */
export function attach(files: File[], required: string[], taken: object = {}): Attached[] {
  let n = 0
  const unused = (): string => (`attachment_${++n}` in taken ? unused() : `attachment_${n}`)
  return files.map((file, i) => [required[i] ?? unused(), file])
}
