export { InspectorUnavailable, type InspectorOptions, serveInspector } from "./Server.ts"
