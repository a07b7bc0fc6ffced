import { keepPreviousData, useQuery } from '@tanstack/react-query'
import { useEffect, useMemo, useState } from 'react'
import { api, body, envRoute, useAction, useAll, useEnvironment } from '../api'
import { toast } from '../ui'
import { folderOf, specFile } from './files'
import { createBuffers, isDirty } from './source/buffers'
import { unknownTools } from './unknownTools'
import { EditError } from './yaml/source'
import type { Change } from './yaml/states'

/** How soon someone else's save shows, and how long typing must pause for a check, in milliseconds. */
const [followEvery, checkAfter] = [4000, 200]

function useSettled(value: string) {
  const [settled, setSettled] = useState(value)
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), checkAfter)
    return () => clearTimeout(timer)
  }, [value])
  return settled
}

/** The graph and diagnostics of the draft with the unsaved files over it. The last graph stays while the text is not YAML. */
function useCheck(workflow: string, unsaved: { path: string; content: string }[], revision: unknown) {
  const params = { path: { ...useEnvironment().path, workflow } }
  const settled = useSettled(JSON.stringify(unsaved))
  const check = useQuery({
    queryKey: ['check', params, settled, revision],
    queryFn: ({ signal }) => {
      const files = JSON.parse(settled) as typeof unsaved
      return files.length > 0
        ? body(api.POST(`${envRoute}/workflows/{workflow}/check`, { params, body: { files }, signal }))
        : body(api.GET(`${envRoute}/workflows/{workflow}`, { params, signal }))
    },
    placeholderData: keepPreviousData,
    gcTime: 0,
  })
  const [graph, setGraph] = useState(check.data?.graph)
  if (check.data?.graph && check.data.graph !== graph) setGraph(check.data.graph)
  return { check, graph }
}

/** They come from tool servers too, which a save must not wait for. */
function useCompletions() {
  const { path } = useEnvironment()
  const queryFn = () => body(api.GET(`${envRoute}/completions`, { params: { path } }))
  return useQuery({ queryKey: ['completions', path], queryFn, staleTime: 'static', refetchInterval: 60_000, gcTime: 0 }).data
}

export type Workflow = ReturnType<typeof useWorkflow>

/** All that the editor knows of one workflow. Files are named from its folder. */
export function useWorkflow(slug: string) {
  const environment = useEnvironment()
  const folder = folderOf(slug)
  const [buffers] = useState(() => createBuffers(environment))
  const listing = useAll(`${envRoute}/files`, { path: environment.path, query: { folder } }, { poll: followEvery })
  const spec = useQuery({
    queryKey: ['open', environment.url, folder],
    queryFn: () => buffers.open(folder + specFile).then(() => true),
    gcTime: 0,
  })
  const { data: listed, dataUpdatedAt } = listing
  useEffect(() => {
    if (listed) buffers.follow(listed).catch(() => undefined) // the next listing tries again
  }, [buffers, listed, dataUpdatedAt])

  const open = buffers.use()
  const unsaved = [...open].flatMap(([path, buffer]) => (isDirty(buffer) ? [{ path, content: buffer.text }] : []))
  const paths = new Set([...(listed ?? []).map(({ path }) => path), ...open.keys()])
  const textOf = (name: string) => buffers.get(folder + name)?.text
  const editable = environment.can('agent:write')
  const text = open.get(folder + specFile)?.text
  const { check, graph } = useCheck(slug, unsaved, listed)
  const completions = useCompletions()

  const [diagnostics, settledText] = [check.data?.diagnostics, useSettled(text ?? '')]
  const problems = useMemo(() => {
    // Only those who may write are told the tools of the connections.
    const unknown = editable && completions ? unknownTools(settledText, folder + specFile, completions) : []
    const isNew = ({ file, line }: (typeof unknown)[number]) =>
      !diagnostics?.some((other) => other.file === file && other.line === line && other.code?.startsWith('tool.un'))
    return [...(diagnostics ?? []), ...unknown.filter(isNew)]
  }, [diagnostics, editable, completions, settledText, folder])

  return {
    slug,
    folder,
    buffers,
    open,
    editable,
    loading: {
      data: listed && spec.data,
      error: listing.error ?? spec.error,
      refetch: () => Promise.all([listing.refetch(), spec.refetch()]),
    },
    files: [...paths].map((path) => path.slice(folder.length)).sort(),
    unsaved: unsaved.map(({ path }) => path.slice(folder.length)),
    text,
    check,
    graph,
    problems,
    completions,
    save: useAction(buffers.save, { inline: true }),

    /** Changes all of some files, or none if that throws. A file that does not exist begins empty. */
    changeFiles: async (names: string[], change: (text: string, name: string) => string) => {
      await Promise.all(names.map((name) => buffers.open(folder + name)))
      const changed = names.map((name) => [name, change(textOf(name) ?? '', name)] as const)
      for (const [name, now] of changed) if (now !== (textOf(name) ?? '')) buffers.edit(folder + name, now)
    },

    /** Changes workflow.yaml, or says why it cannot. */
    change: (change: Change) => {
      try {
        buffers.edit(folder + specFile, change(textOf(specFile) ?? ''))
        return true
      } catch (error) {
        if (!(error instanceof EditError)) throw error
        toast(error.message, { tone: 'danger' })
        return false
      }
    },
  }
}
