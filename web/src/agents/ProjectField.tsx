import { useAll } from '../api'
import { SelectField } from '../ui'

/** Without a value it shows the default project. With only one project there is nothing to choose. */
export function ProjectField({ value, onChange }: { value?: string; onChange: (slug: string) => void }) {
  const projects = useAll('/projects', {}).data ?? []
  if (projects.length < 2) return null
  return (
    <SelectField label="Project" value={value ?? projects.find((project) => project.default)?.slug} onChange={onChange}>
      {projects.map(({ slug, name }) => (
        <option key={slug} value={slug}>
          {name}
        </option>
      ))}
    </SelectField>
  )
}
