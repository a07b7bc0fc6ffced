import { Upload } from 'lucide-react'
import { encodePath, hasStatus, request, unchanged, useAction } from '../api'
import { confirm, count, FileButton, toast, type ButtonProps } from '../ui'

/** Gives false if a file of that name exists, and the user keeps it. */
async function send(file: File, to: string) {
  const put = (headers?: HeadersInit) =>
    request(`${to}/${encodePath(file.webkitRelativePath || file.name)}`, { method: 'PUT', body: file, headers })
  try {
    await put(unchanged(undefined))
    return true
  } catch (error) {
    if (!hasStatus(error, 412)) throw error
    return confirm({
      title: `Replace ${file.name}?`,
      text: 'A file of this name is already here.',
      action: 'Replace',
      danger: true,
      run: () => put(),
    })
  }
}

/** Sends picked files to the folder at a URL of the API. */
export function UploadButton({ to, ...look }: ButtonProps & { to: string; folder?: boolean }) {
  const upload = useAction(async (files: File[]) => {
    let sent = 0
    for (const file of files) if (await send(file, to)) sent++
    if (sent > 0) toast(`Uploaded ${count(sent, 'file')}`)
  })
  return (
    <FileButton multiple icon={Upload} busy={upload.isPending} onPick={upload.mutate} {...look}>
      {look.folder ? 'Upload a folder' : 'Upload'}
    </FileButton>
  )
}
