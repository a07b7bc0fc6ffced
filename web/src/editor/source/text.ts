/** A file as the draft has it. */
export interface Stored {
  hash: string
  /** Absent for a file that is not UTF-8 text. */
  raw?: string
}

/** An editor holds text without a byte order mark, and with \n alone. */
export const plain = (raw = '') => raw.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n')

/** Gives text the mark of the file that it came from, and each line the end that it had there. New lines get the first line's. */
export function asWritten(text: string, raw = '') {
  const mark = raw.startsWith('\uFEFF') ? '\uFEFF' : ''
  const lines = [...raw.slice(mark.length).matchAll(/([^\r\n]*)(\r\n?|\n)/gy)]
  const ends = new Map<string, string[]>()
  for (const [, line = '', end = ''] of lines.toReversed()) (ends.get(line) ?? ends.set(line, []).get(line))?.push(end)
  return mark + text.replace(/([^\n]*)\n/gy, (_, line: string) => line + (ends.get(line)?.pop() ?? lines[0]?.[2] ?? '\n'))
}
