import { useState } from 'react'
import { encodePath, envRoute, request, useAction, useEnvironment, useList, type Schemas } from '../api'
import { Button, Field, Row } from '../ui'
import styles from './Session.module.css'

/** The folder of the draft whose files are offered as samples. */
const samplesFolder = 'inbox/'

/** Offers the draft's sample files, so that a workflow can be tried with nothing on this computer. */
export function Samples({ onPick }: { onPick: (file: File) => void }) {
  const { path, url } = useEnvironment()
  const samples = useList(`${envRoute}/files`, { path, query: { folder: samplesFolder } }).data?.slice(0, 5) ?? []
  const pick = useAction(async (file: string) => {
    const content = await (await request(`${url}/files/${encodePath(file)}`)).blob()
    onPick(new File([content], file.split('/').pop() ?? file))
  })
  if (samples.length === 0) return null
  return (
    <Row wrap role="group" aria-label="Sample files">
      <span className="muted small">Use a sample:</span>
      {samples.map((sample) => (
        <Button key={sample.path} size="small" onClick={() => pick.mutate(sample.path)}>
          {sample.path.slice(samplesFolder.length)}
        </Button>
      ))}
    </Row>
  )
}

export function FileInput({
  input: { name, description, accept },
  onChange,
}: {
  input: Schemas['GraphInput']
  onChange: (file?: File) => void
}) {
  const [picker, setPicker] = useState<HTMLInputElement | null>(null)
  const take = (file: File) => {
    const files = new DataTransfer()
    files.items.add(file)
    if (picker) Object.assign(picker, { files: files.files })
    onChange(file)
  }
  return (
    <>
      <Field label={name} hint={description ?? (accept && `A file: ${accept.join(', ')}`)}>
        {(wiring) => (
          <input
            {...wiring}
            ref={setPicker}
            type="file"
            required
            accept={accept?.join()}
            className={styles.picker}
            onChange={({ target }) => onChange(target.files?.[0])}
          />
        )}
      </Field>
      <Samples onPick={take} />
    </>
  )
}
