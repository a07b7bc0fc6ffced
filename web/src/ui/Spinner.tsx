import { LoaderCircle } from 'lucide-react'
import styles from './States.module.css'

export const Spinner = () => <LoaderCircle className={styles.spinner} />
