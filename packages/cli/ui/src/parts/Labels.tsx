import { Link, Name } from "./Text.tsx"

/** Each leads to the runs that share it. */
export const Labels = ({ labels }: { readonly labels: Readonly<Record<string, string>> }) => (
  <span class="labels">
    {Object.entries(labels).map(([name, value]) => (
      <Link key={name} to={{ label: `${name}=${value}`, children: 1 }} class="tag">
        <Name text={`${name}=${value}`} />
      </Link>
    ))}
  </span>
)
