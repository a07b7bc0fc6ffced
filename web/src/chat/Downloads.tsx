import { Download } from 'lucide-react'
import { encodePath, envRoute, useEnvironment, useList } from '../api'
import { sessionAt } from '../sessions/fire'
import { LinkButton, Row } from '../ui'

/** What people attached, and what was too long for the prompt, is not the agent's work. */
const notItsOwn = /^(scratchpad\/attachments|large_tool_results|conversation_history)\//

/** The files that the agent has written in a chat. Render it only between turns, so that it loads them afresh after each. */
export function Downloads({ id }: { id: string }) {
  const { path, url } = useEnvironment()
  const files = useList(`${envRoute}/sessions/{id}/files`, { path: { ...path, id } }).data?.filter((file) => !notItsOwn.test(file.path))
  if (!files?.length) return null
  return (
    <Row wrap role="group" aria-label="The agent’s files">
      {files.map((file) => {
        const name = file.path.split('/').pop()
        return (
          <LinkButton
            key={file.path}
            size="small"
            icon={Download}
            title={file.path}
            reloadDocument
            download={name}
            to={`${sessionAt(url, id)}/files/${encodePath(file.path)}`}
          >
            {name}
          </LinkButton>
        )
      })}
    </Row>
  )
}
