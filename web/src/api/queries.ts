import { MutationCache, QueryCache, QueryClient, useInfiniteQuery, useMutation, useQuery } from '@tanstack/react-query'
import { useRef } from 'react'
import { toast } from '../ui/Toasts'
import { api, hasStatus, isOutsider, Problem, type Schemas } from './client'
import { keepOrganization } from './organization'
import type { paths } from './schema'

type Json<T> = { responses: { 200: { content: { 'application/json': T } } } }
type GetPath = { [P in keyof paths]: paths[P]['get'] extends Json<unknown> ? P : never }[keyof paths]
type ListPath = { [P in GetPath]: Answer<P> extends { items: unknown[] } ? P : never }[GetPath]
type Answer<P extends GetPath> = paths[P]['get'] extends Json<infer T> ? T : never
type Item<P extends ListPath> = Answer<P> extends { items: (infer T)[] } ? T : never
type Params<P extends GetPath> = paths[P]['get'] extends { parameters: infer T } ? T : never

interface Page<T> {
  items: T[]
  next?: string
}

interface Options<T> {
  enabled?: boolean
  /** How often to ask again, in milliseconds. */
  poll?: number | ((data: T | undefined) => number | false)
  /** Keeps showing the last answer while one for other parameters loads. */
  keep?: boolean
}

/** What a page needs to show something that loads. */
export interface Loadable<T> {
  data: T | undefined
  error: Error | null
  refetch: () => unknown
}

export interface List<T> extends Loadable<T[]> {
  /** Loads the next page, if there is one. */
  more?: () => void
  loadingMore?: boolean
}

function noticeSignOut(error: Error, key?: unknown) {
  if ((hasStatus(error, 401) || isOutsider(error)) && key !== '/me') void refresh('/me')
}

function noticeAccount({ organization, organizations }: Schemas['Account']) {
  if (organization) keepOrganization(organization.id, organizations.length > 1)
}

export const cache = new QueryClient({
  queryCache: new QueryCache({
    onSuccess: (data, query) => query.queryKey[0] === '/me' && noticeAccount(data as Schemas['Account']),
    onError: (error, query) => noticeSignOut(error, query.queryKey[0]),
  }),
  mutationCache: new MutationCache({ onError: (error) => noticeSignOut(error) }),
  defaultOptions: {
    // The server may be on this machine, so the browser's idea of being offline does not count.
    queries: { networkMode: 'always', retry: (tries, error) => tries < 1 && !(error instanceof Problem && error.status >= 400) },
    mutations: { networkMode: 'always' },
  },
})

/** Loads again what is on the screen: everything, or the answers of some routes. */
export const refresh = (...routes: (keyof paths)[]) =>
  cache.invalidateQueries({ predicate: ({ queryKey }) => routes.length === 0 || routes.some((route) => route === queryKey[0]) })

const untypedGet = api.GET as (route: string, init: object) => Promise<{ data: unknown }>

async function get<T>(route: string, params: unknown, signal: AbortSignal, paging?: { cursor?: string; limit?: number }) {
  const given = params as { query?: object }
  return (await untypedGet(route, { params: { ...given, query: { ...given.query, ...paging } }, signal })).data as T
}

function useLoaded<T>(queryKey: unknown[], load: (signal: AbortSignal) => Promise<T>, { enabled, poll, keep }: Options<T>) {
  return useQuery<T>({
    queryKey,
    queryFn: ({ signal }) => load(signal),
    enabled,
    refetchInterval: typeof poll === 'function' ? (query) => poll(query.state.data) : poll,
    placeholderData: keep ? (last) => last : undefined,
  })
}

/** The answer of a GET route. */
export function useGet<P extends GetPath>(route: P, params: Params<P>, options: Options<Answer<P>> = {}) {
  return useLoaded([route, params], (signal) => get<Answer<P>>(route, params, signal), options)
}

/** Every item of a list, from all its pages. */
export function useAll<P extends ListPath>(route: P, params: Params<P>, options: Options<Item<P>[]> = {}) {
  const load = async (signal: AbortSignal) => {
    const items: Item<P>[] = []
    let cursor: string | undefined
    do {
      const page = await get<Page<Item<P>>>(route, params, signal, { cursor, limit: 1000 })
      items.push(...page.items)
      cursor = page.next
    } while (cursor)
    return items
  }
  return useLoaded([route, params, 'all'], load, options)
}

/** A list that grows a page at a time, for a Table. */
export function useList<P extends ListPath>(route: P, params: Params<P>, { enabled, poll }: Options<Item<P>[]> = {}): List<Item<P>> {
  const itemsOf = (data?: { pages: Page<Item<P>>[] }) => data?.pages.flatMap((page) => page.items)
  const query = useInfiniteQuery({
    queryKey: [route, params, 'pages'],
    queryFn: ({ signal, pageParam }) => get<Page<Item<P>>>(route, params, signal, { cursor: pageParam }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next,
    enabled,
    refetchInterval: typeof poll === 'function' ? ({ state }) => poll(itemsOf(state.data)) : poll,
  })
  return {
    data: itemsOf(query.data),
    error: query.error,
    refetch: query.refetch,
    more: query.hasNextPage ? () => void query.fetchNextPage() : undefined,
    loadingMore: query.isFetchingNextPage,
  }
}

interface ActionOptions {
  /** A toast for success. */
  done?: string
  /** The caller shows `error` itself, so no toast does. */
  inline?: boolean
}

/** A change by the user. Afterwards all that is on the screen loads again, the pending changes too. */
export function useAction<In = void, Out = unknown>(work: (input: In) => Promise<Out>, { done, inline }: ActionOptions = {}) {
  const running = useRef(new Set<In>())
  const mutation = useMutation({
    mutationFn: work,
    onSuccess: async () => {
      await refresh()
      if (done) toast(done)
    },
    onError: (error) => {
      void refresh()
      if (!inline) toast(error.message, { tone: 'danger' })
    },
  })
  // The second click of a double click comes before the button has turned busy.
  const mutate = (input: In, options?: Parameters<typeof mutation.mutateAsync>[1]) => {
    if (running.current.has(input)) return
    running.current.add(input)
    const ended = () => running.current.delete(input)
    mutation.mutateAsync(input, options).then(ended, ended)
  }
  return { ...mutation, mutate }
}
