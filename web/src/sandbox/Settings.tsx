import { Trash2, Upload } from 'lucide-react'
import { useId, type ReactNode } from 'react'
import { Problem, request, useAction, useGet, type Schemas } from '../api'
import {
  Button,
  Card,
  Columns,
  confirm,
  Field,
  FileButton,
  Notice,
  SaveButton,
  SaveTrouble,
  SelectField,
  TextareaField,
  TextField,
  useEdits,
} from '../ui'
import type { Place } from './place'

const formOf = (sandbox: Schemas['Sandbox']) => ({
  source: sandbox.archive ? 'archive' : sandbox.image ? 'image' : (sandbox.runtime ?? ''),
  image: sandbox.image ?? '',
  clis: sandbox.clis?.join(' ') ?? '',
  initScript: sandbox.initScript ?? '',
  memoryMib: String(sandbox.memoryMib ?? ''),
  cpus: String(sandbox.cpus ?? ''),
  processes: String(sandbox.processes ?? ''),
  network: sandbox.network ?? 'none',
})

type Form = ReturnType<typeof formOf>

const changeOf = ({ source, image, clis, initScript, memoryMib, cpus, processes, network }: Form): Schemas['SandboxChange'] => ({
  image: source === 'image' ? image : '',
  runtime: source === 'image' || source === 'archive' ? '' : source,
  clis: clis.split(/[\s,]+/).filter(Boolean),
  initScript,
  memoryMib: Number(memoryMib),
  cpus: Number(cpus),
  processes: Number(processes),
  network,
})

function unenforced({ memoryLimit, cpuLimit, processLimit }: Schemas['SandboxSupport']) {
  return [!memoryLimit && 'memory', !cpuLimit && 'CPU', !processLimit && 'process'].filter((limit) => limit !== false)
}

interface Props {
  title: string
  description: string
  sandbox: Schemas['Sandbox']
  /** Without it the settings are read-only. */
  place?: Place
  notice?: ReactNode
}

export function SandboxSettings({ title, description, sandbox, place, notice }: Props) {
  const id = useId()
  const support = useGet('/sandbox', {}).data
  const saved = formOf(sandbox)
  // The settings stand for their own hash, since a change to anything else in the kit is no conflict.
  const edits = useEdits(
    saved,
    JSON.stringify(saved),
    async (changes, over) =>
      place?.save((now) => {
        if (JSON.stringify(formOf(now)) !== over)
          throw new Problem({ status: 412, code: 'sandbox.changed', detail: 'The settings have changed.' })
        return changeOf({ ...formOf(now), ...changes })
      }),
    'Saved the settings',
  )
  const upload = useAction((archive: File) => request(`${place?.url ?? ''}/image`, { method: 'PUT', body: archive }), {
    done: 'Uploaded the image',
  })
  const { value, set } = edits
  const field = (key: keyof Form) => ({ value: value[key], disabled: !place, onChange: (text: string) => set({ [key]: text }) })
  const remove = () =>
    confirm({
      title: 'Remove the sandbox?',
      text: 'Its settings, variables and snapshots are deleted.',
      detail: place?.affected,
      action: 'Remove sandbox',
      danger: true,
      run: place?.remove,
    })
  const actions = place && (
    <Button icon={Trash2} onClick={() => void remove()}>
      Remove
    </Button>
  )
  return (
    <form
      id={id}
      onSubmit={(event) => {
        event.preventDefault()
        edits.save()
      }}
    >
      <Card title={title} description={description} actions={actions} footer={place && <SaveButton edits={edits} form={id} />}>
        {notice}
        {support && !support.ready && (
          <Notice tone="warning" title="This server cannot run machines">
            {support.missing}
          </Notice>
        )}
        <Columns>
          <SelectField label="Runtime" {...field('source')}>
            {support?.runtimes.map(({ name, description }) => (
              <option key={name} value={name}>
                {name}: {description}
              </option>
            ))}
            <option value="image">An image from a registry</option>
            {sandbox.archive && <option value="archive">The uploaded archive {sandbox.archive.slice(0, 12)}</option>}
          </SelectField>
          {value.source === 'image' ? (
            <TextField label="Image" mono required placeholder="ghcr.io/example/tools:1" {...field('image')} />
          ) : (
            place && (
              <Field label="Or your own" hint="The tar of a root file system, of an OCI layout, or from docker save.">
                {() => (
                  <div>
                    <FileButton
                      icon={Upload}
                      disabled={edits.dirty}
                      busy={upload.isPending}
                      onPick={([archive]) => archive && upload.mutate(archive)}
                    >
                      Upload an archive
                    </FileButton>
                  </div>
                )}
              </Field>
            )
          )}
        </Columns>
        <TextField
          label="CLIs"
          optional
          mono
          hint={`Any package of the image, or from the catalogue: ${support?.clis.map(({ name }) => name).join(', ') ?? ''}.`}
          {...field('clis')}
        />
        <TextareaField
          label="Init script"
          optional
          mono
          rows={5}
          hint="The bake runs it once, and it stops at the first command that fails."
          {...field('initScript')}
        />
        <Columns>
          <TextField label="Memory, in MiB" type="number" min={32} placeholder="1024" {...field('memoryMib')} />
          <TextField label="CPUs" type="number" min={0.1} step="any" placeholder="1" {...field('cpus')} />
          <TextField label="Processes" type="number" min={32} placeholder="512" {...field('processes')} />
          <SelectField label="Network" error={value.network === 'outbound' ? support?.outboundMissing : undefined} {...field('network')}>
            <option value="none">None</option>
            <option value="outbound">Outbound</option>
          </SelectField>
        </Columns>
        {support?.ready && unenforced(support).length > 0 && (
          <Notice>This server cannot enforce the {new Intl.ListFormat('en').format(unenforced(support))} limits.</Notice>
        )}
        {edits.dirty && place?.affected}
        <SaveTrouble edits={edits} />
      </Card>
    </form>
  )
}
