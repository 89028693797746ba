#!/usr/bin/env node
import { makeProgram } from "./program/Program.ts"

await makeProgram().parseAsync()
