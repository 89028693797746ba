import { execFileSync, spawnSync } from "node:child_process"
import { readdirSync, readFileSync } from "node:fs"
import { dirname } from "node:path"
import { afterEach, describe, expect, it, vi } from "vitest"
import { NodeOutput } from "../src/index.ts"
import { project, run } from "./Harness.ts"

afterEach(() => void vi.unstubAllEnvs())

/** Each prints `<`, the value of `@`, and `>`. */
const PLACES = [
  "printf '<%s>' @",
  'printf %s "<@>"',
  "printf %s '<@>'",
  "printf %s $'\\x3c@\\x3e'",
  'v=@; printf %s "<$v>"',
  `printf %s "$(printf '<%s>' @)"`,
  `printf %s "$(printf %s '<@>')"`,
  'printf %s "`printf %s "<@>"`"',
  "cat <<EOF\n<@>\nEOF",
  "cat <<'EOF'\n<@>\nEOF",
  'cat <<-"EOF"\n\t<@>\n\tEOF',
  `v=$(cat <<'EOF'\n<@>\nEOF\n); printf %s "$v"`,
  "cat <<A <<'B'\n@\nA\n<@>\nB",
  "cat <<EOF\n<${unset:-@}>\nEOF",
  "cat <<< '<'@'>'",
  `printf '<%s>' \${unset:-@}`,
  'printf %s "<${unset:-@}>"',
  'v="<x>"; printf %s "${v/x/@}"',
  `list=(@); printf '<%s>' "\${list[@@]}"`,
  `for v in @; do printf '<%s>' "$v"; done`,
  `case @ in @) printf '<%s>' @;; esac`,
  `[[ @ == @ ]] && [ @ = "@" ] && printf '<%s>' @ # it's @`,
  `declare -A map; map[k@]=@; printf '<%s>' "\${map[k@]}"`,
  `cat <(printf '<%s>' @)`,
  `f() { printf '<%s>' @; }; set -eu; f`,
  `echo "é 😀" >/dev/null; printf '<%s>' @`
]

const VALUES = {
  hostile: `a  b * ? [x] ~ {1,2} & \\ \\n $(touch hit) \`touch hit\` '; touch hit; ' "; touch hit; " $HOME $a.output\nEOF\nEND_OF_TEXT\n\té😀\n`,
  empty: "",
  large: `'$(touch hit)' é\n`.repeat(8000)
}

const at = (script: string) => script.replace(/@@?/g, (mark) => (mark === "@" ? "$INPUTS.v" : "@"))

describe("a reference in bash", () => {
  it.each(Object.entries(VALUES))("is its exact text wherever it stands: %s", async (_name, v) => {
    const { start, has } = project(PLACES.map((script, index) => ({ id: `n${index}`, bash: at(script) })))
    const { outputs, errors } = await start({ inputs: { v } })
    const wrong = PLACES.flatMap((script, n) => (outputs[`n${n}`] === `<${v}>` ? [] : [[script, errors[`n${n}`]]]))
    expect(wrong).toEqual([])
    expect(has("hit")).toBe(false)
  })

  it("leaves the text around it as it was", async () => {
    const scripts = {
      "cat <<'E'\n$HOME `x` \\ \\$ $@ \\@ ${a} \\\nEND_OF_TEXT\nE\necho $LINENO":
        "$HOME `x` \\ \\$ $7 \\7 ${a} \\\nEND_OF_TEXT\n5",
      'echo \\@ "\\@" "\\\\@"': "$INPUTS.v $INPUTS.v \\7",
      [`echo $@ "$@" '$@' '\\@'`]: "$7 $7 $7 \\7",
      'x=a; echo $x@ "$x@"': "a7 a7",
      "v=7a; cat <<E\n${unset:-'@'} ${v#'@'} $(echo ${unset:-'@'})\nE": "'7' a 7",
      "echo $(( @ * 2 )) $(( $(echo @) + 1 )); (( @ > 3 )) && [[ @ -eq 7 ]] && s=abcdefghi && echo ${s:@}": "14 8\nhi"
    }
    const { outputs } = await run(
      Object.keys(scripts).map((script, index) => ({ id: `n${index}`, bash: at(script) })),
      { inputs: { v: 7 } }
    )
    expect(Object.keys(scripts).map((_, index) => outputs[`n${index}`])).toEqual(Object.values(scripts))
  })

  it("must be a number in arithmetic", async () => {
    const scripts = [
      "echo $(( @ + 1 ))",
      'echo $(( "@" ))',
      "echo $[@]",
      "(( @ ))",
      "for (( i = 0; i < @; i++ )); do :; done",
      "[[ @ -gt 1 ]]",
      `[[ 1 -eq '@' ]]`,
      "let x=@",
      "declare -i x=@",
      "declare -i x; x=@",
      "list[@]=1",
      "list=([@]=1)",
      "echo ${list[@]}",
      "echo ${HOME:@}",
      "echo $(( ${unset:-@} ))",
      "cat <<E\n$(( @ ))\nE"
    ]
    const { start, has } = project(scripts.map((script, index) => ({ id: `n${index}`, bash: at(script) })))
    const { errors } = await start({ inputs: { v: "x[$(touch hit)]" } })
    expect(scripts.filter((_, index) => !errors[`n${index}`]?.includes("is not a number"))).toEqual([])
    expect(has("hit")).toBe(false)
  })

  it("fails its node if it has a NUL, and no other node", async () => {
    const { errors, states } = await run(
      [
        { id: "a", bash: "echo $INPUTS.v" },
        { id: "b", bash: ":" }
      ],
      { inputs: { v: "a\0b" } }
    )
    expect([errors.a, states.b]).toEqual(["$INPUTS.v has a NUL character, which bash cannot hold", "completed"])
  })

  it("may be a path with spaces and quotes", async () => {
    const bash = `echo kept > $ARTIFACTS_DIR/f; cat '$ARTIFACTS_DIR/f' "\${ARTIFACTS_DIR}/f"; cd $STATE_DIR`
    expect(await run([{ id: "a", bash }], undefined, { prefix: `it's a "$dir" ` })).toMatchObject({
      output: "kept\nkept"
    })
  })
})

describe("a bash node", () => {
  it("yields stdout less one newline, and goes on after a failed command", async () => {
    const { outputs } = await run([
      { id: "a", bash: "false; echo note >&2; printf ' x\\n\\n'" },
      { id: "b", bash: "echo one > /dev/stdout; echo two | tee /dev/stderr; cat /dev/stdin" },
      { id: "c", bash: `# ${"long ".repeat(40_000)}\necho $b.output` }
    ])
    expect(outputs).toEqual({ a: " x\n", b: "one\ntwo", c: "one\ntwo" })
  })

  it("fails with the last lines of both its outputs, and marks a cut", async () => {
    const { errors, error } = await run([
      { id: "a", bash: String.raw`printf '\e[31mFAIL\e[0m cart.test.ts\n'; exit 1` },
      { id: "b", bash: "echo why >&2; seq 100000; exit 2" }
    ])
    const end = Array.from({ length: 20 }, (_, index) => 99_981 + index)
    expect(errors).toEqual({
      a: "bash exited with code 1: FAIL cart.test.ts",
      b: ["bash exited with code 2:", "[earlier output is cut]", ...end, "why"].join("\n")
    })
    expect(error.message).toContain("FAIL cart.test.ts")
  })

  it("keeps the output of each attempt apart, also across a resume", async () => {
    const { start, resume } = project([
      { id: "quiet", bash: "true" },
      { id: "a", bash: "echo x >> n; echo try $(wc -l < n); exit 1" }
    ])
    const { transcriptPath } = await start()
    await resume()
    const printed = (stepId, turn) =>
      readFileSync(NodeOutput.fileOf(transcriptPath, { stepId, turn, attempt: 1 }), "utf8")
    expect([printed("quiet", 1), printed("a", 1), printed("a", 2)]).toEqual(["", "try 1\n", "try 2\n"])
  })

  it("gets the run's variables, and not Runfold's settings", async () => {
    vi.stubEnv("RUNFOLD_STORE", "secret")
    vi.stubEnv("INHERITED", "yes")
    const bash =
      'echo "$PWD|${RUNFOLD_STORE-unset}|$INHERITED|$ARGUMENTS|$CONTEXT|$INPUTS_MY_KEY|${WORKFLOW_ID}|${#INPUTS_BIG}|$STEP_ATTEMPT"; cd "$LOG_DIR"'
    const { start, root, path } = project([{ id: "a", bash }])
    const input = { arguments: "a 'b'", context: "why", inputs: { "my-key": { x: 1 }, big: "x".repeat(3_000_000) } }
    const { output, transcriptPath } = await start(input)
    expect(output).toBe(`${root}|unset|yes|a 'b'|why|{"x":1}|run|3000000|1`)
    expect(dirname(dirname(transcriptPath))).toBe(path(".runfold/runs"))
    expect(readdirSync(dirname(transcriptPath)).sort()).toEqual(["artifacts", "logs", "output", "transcript.log"])
  })

  it("takes the base branch from the input, or else from git, or fails", async () => {
    const nodes = [{ id: "a", bash: "echo $BASE_BRANCH" }]
    expect((await run(nodes, { baseBranch: "next" })).output).toBe("next")
    expect((await run(nodes)).errors.a).toContain("$BASE_BRANCH has no value")
    const { start, root } = project(nodes)
    execFileSync("sh", ["-c", "git init -q && git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/trunk"], {
      cwd: root
    })
    expect((await start()).output).toBe("trunk")
  })

  it("fails if its output is past the limit, or its folder is missing", async () => {
    const flood = await run([{ id: "a", bash: "yes" }], undefined, { limits: { maxValueBytes: 100_000 } })
    expect(flood.errors.a).toContain("maxValueBytes (100000)")
    expect((await run([{ id: "a", bash: ":" }], { cwd: "gone" })).errors.a).toContain("working directory")
  })

  it("streams to the transcript while it runs", async () => {
    const bash =
      'printf "one\\ntw"; until grep -qs tw $ARTIFACTS_DIR/../transcript.log; do sleep 0.02; done; echo o >&2'
    const { transcriptPath } = await run([
      { id: "a", bash },
      { id: "b", bash: "printf end", depends_on: ["a"] }
    ])
    expect(readFileSync(transcriptPath, "utf8")).toBe("[a] one\n[a] two\n[b] end\n")
  })
})

describe("a script node", () => {
  /** Stands in for a runtime that is not installed, and runs the same source with what is. */
  const runtimes = (files) => {
    const made = project(files, { prefix: "runfold-" })
    for (const [name, substitute] of [
      ["bun", `"${process.execPath}" -`],
      ["uv", "python3 -"]
    ]) {
      const real = spawnSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).stdout.trim()
      const rest = real ? `case "$*" in *--with*) cat >/dev/null;; *) exec "${real}" "$@";; esac` : `exec ${substitute}`
      made.write(`bin/${name}`, `#!/bin/sh\necho "$@" >> ${name}.args\n${rest}\n`)
      execFileSync("chmod", ["+x", made.path(`bin/${name}`)])
    }
    vi.stubEnv("PATH", `${made.path("bin")}:${process.env.PATH}`)
    return made
  }

  it("runs inline code and named files, with its inputs in the environment", async () => {
    const { start, lines } = runtimes({
      "main.yaml": [
        { id: "a", bash: `echo '{"n": 2, "s": "it\\u0027s"}'` },
        { id: "off", bash: ":", when: "$a.n == 0" },
        {
          id: "js",
          depends_on: ["a", "off"],
          trigger_rule: "all_done",
          runtime: "bun",
          with: {
            n: "$a.output.n",
            text: "<$a.output.s>",
            list: [1],
            gone: { from: "$off.output", if_skipped: "none" }
          },
          script:
            'const e = process.env; console.log([e.INPUTS_N, e.INPUTS_TEXT, e.INPUTS_LIST, e.INPUTS_GONE, e.DOT, "$WORKFLOW_ID"].join())'
        },
        { id: "py", script: "hello", runtime: "bun" },
        { id: "deps", script: "print(1)", runtime: "uv", deps: ["--evil", "rich>=13"] },
        { id: "missing", script: "absent", runtime: "bun" },
        {
          id: "strict",
          script: "f()",
          runtime: "bun",
          depends_on: ["off"],
          trigger_rule: "all_done",
          with: { x: { from: "$off.output" } }
        }
      ],
      ".env": "DOT=read",
      ".archon/scripts/hello.py": "import os\nprint('$WORKFLOW_ID', os.environ['ARGUMENTS'])"
    })
    const { outputs, errors } = await start("hi")
    expect(outputs).toMatchObject({ js: "2,<it's>,[1],none,,run", py: "$WORKFLOW_ID hi" })
    expect(errors).toMatchObject({
      missing: expect.stringContaining('"absent"'),
      strict: expect.stringContaining("if_skipped")
    })
    expect(lines("uv.args")).toContain("run --with=--evil --with=rich>=13 -")
  })

  it("takes no variable into its source that could be code", async () => {
    const { errors } = await run([{ id: "a", script: 'f("$BASE_BRANCH")', runtime: "bun" }], {
      baseBranch: 'x"); evil("'
    })
    expect(errors.a).toContain("Read the environment variable BASE_BRANCH")
  })

  it("reads a value that no environment can hold from a file", async () => {
    const { start } = runtimes([
      { id: "a", script: "console.log(process.env.INPUTS_V)", runtime: "bun" },
      { id: "b", script: 'console.log(require("fs").statSync(process.env.INPUTS_V_FILE).size)', runtime: "bun" }
    ])
    const { errors, outputs } = await start({ inputs: { v: "x".repeat(200_000) } })
    expect([errors.a, outputs.b]).toEqual([expect.stringContaining("INPUTS_V_FILE"), "200000"])
  })
})
