export { type InspectorOptions, InspectorUnavailable, serveInspector } from "./inspector/index.ts"
