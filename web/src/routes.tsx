import type { ComponentType } from 'react'
import { createBrowserRouter, Navigate, Outlet, type RouteObject } from 'react-router'
import { SignedIn } from './account/SignedIn'
import { AgentFrame } from './shell/AgentFrame'
import { Crash, NotFound } from './shell/Crash'
import { OrganizationFrame } from './shell/OrganizationFrame'
import { Overruling } from './shell/Overruling'
import { Confirmations, Loading, Toasts, UnsavedBlocker } from './ui'

const page = (path: string, load: () => Promise<{ default: ComponentType }>): RouteObject => ({
  path,
  lazy: async () => ({ Component: (await load()).default }),
  ErrorBoundary: Crash,
})

const notFound = { path: '*', Component: NotFound }

const root = (
  <>
    <Outlet />
    <UnsavedBlocker />
    <Confirmations />
    <Overruling />
    <Toasts />
  </>
)

// The server answers with this app only below the first segments that internal/httpapi/pages.go lists.
export const router = createBrowserRouter([
  {
    element: root,
    ErrorBoundary: Crash,
    HydrateFallback: Loading,
    children: [
      page('setup/:token', () => import('./account/SetUp')),
      page('invite/:token', () => import('./account/Invitation')),
      page('auth/*', () => import('./account/Refusal')),
      {
        Component: SignedIn,
        children: [
          {
            Component: OrganizationFrame,
            children: [
              page('/', () => import('./agents')),
              { path: 'agents', element: <Navigate to="/" replace /> },
              page('kits/*', () => import('./kits')),
              page('inbox', () => import('./inbox')),
              page('settings/*', () => import('./settings')),
              notFound,
            ],
          },
          { path: 'agents/:agent', Component: AgentFrame },
          {
            path: 'agents/:agent/:environment',
            Component: AgentFrame,
            children: [
              { index: true, element: <Navigate to="agent" replace /> },
              page('agent', () => import('./agent')),
              page('skills/*', () => import('./skills')),
              page('files/*', () => import('./files')),
              page('triggers', () => import('./triggers')),
              page('environment/*', () => import('./environment')),
              page('gate', () => import('./gate/GatePage')),
              page('gate/:candidate', () => import('./gate/CandidatePage')),
              page('kit', () => import('./kits/EnvironmentKit')),
              page('settings', () => import('./agent/Settings')),
              page('workflows/*', () => import('./editor')),
              page('overview', () => import('./overview')),
              page('chat/*', () => import('./chat')),
              page('sessions/*', () => import('./sessions')),
              page('decisions', () => import('./inbox/Decisions')),
              page('notifications', () => import('./notifications')),
              page('evaluations/*', () => import('./evaluations')),
              notFound,
            ],
          },
        ],
      },
    ],
  },
])
