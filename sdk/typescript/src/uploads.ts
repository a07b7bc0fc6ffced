/** Each file is under the name of the variable that will hold its path. */
export type Files = Record<string, File>

/** Encodes a firing as JSON, or as a form if it has files. */
export function encodeFiring(fields: object | undefined, files: Files = {}): string | FormData {
  if (Object.keys(files).length === 0) return JSON.stringify(fields)
  const form = new FormData()
  for (const [name, value] of Object.entries<unknown>({ ...fields })) {
    if (value === undefined) continue
    // A form would turn a string's line ends into CRLF. It leaves a blob as it is, and without a file name that is a field.
    form.append(name, new Blob([typeof value === 'string' ? value : JSON.stringify(value)]), '')
  }
  for (const [variable, file] of Object.entries(files)) {
    if (!file.name) throw new RangeError(`The file for ${variable} has no name.`)
    form.append(variable, file)
  }
  return form
}
