import { CircleAlert } from 'lucide-react'
import { Component, type ReactNode } from 'react'
import { Empty } from './States'

interface Props {
  title: string
  /** It tries again whenever this changes. */
  retryOn: unknown
  children: ReactNode
}

interface State {
  failed: boolean
  tried?: unknown
}

/** Keeps a failure in one part of a page from taking the rest, and its unsaved edits, with it. */
export class Boundary extends Component<Props, State> {
  override state: State = { failed: false }

  static getDerivedStateFromError() {
    return { failed: true }
  }

  static getDerivedStateFromProps({ retryOn }: Props, { tried }: State) {
    return retryOn === tried ? null : { failed: false, tried: retryOn }
  }

  override render() {
    if (!this.state.failed) return this.props.children
    return (
      <Empty icon={CircleAlert} title={this.props.title}>
        Your text is safe. You can go on editing it, and save it.
      </Empty>
    )
  }
}
