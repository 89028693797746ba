export const HANDOVER = "__runfold"
export const SCRIPT = "<script>"
