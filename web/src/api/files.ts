import { useQuery } from '@tanstack/react-query'
import { encodePath, hashOf, request } from './client'
import { useEnvironment } from './scope'

const largestText = 2 << 20

/** Gives nothing for bytes that are not UTF-8 text. A piece that was cut off may end within a character. */
export function decodeText(bytes: ArrayBuffer, cutOff = false) {
  try {
    const text = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes, { stream: cutOff })
    return text.includes('\0') ? undefined : text
  } catch {
    return undefined
  }
}

/** A file of the draft. It has no text if it is binary, or too large to edit. */
export function useDraftFile(file: string) {
  const url = `${useEnvironment().url}/files/${encodePath(file)}`
  return useQuery({
    queryKey: [url],
    queryFn: async ({ signal }) => {
      const response = await request(url, { signal })
      const bytes = await response.arrayBuffer()
      return { url, hash: hashOf(response), text: bytes.byteLength > largestText ? undefined : decodeText(bytes) }
    },
  })
}
