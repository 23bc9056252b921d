// The data that ripwalk puts into the page; output/html/data/ writes it. A moment is the time just
// before a step, or after the last. A ref is the number of a value in the run's pool, where 0 is
// null. Styled text has the text view's colour codes.

/**
 * @typedef {{runs: RunData[], comparison?: Comparison}} PageData
 *
 * @typedef {object} RunData
 * @property {string} command
 * @property {number} drawnFrames how many of the innermost frames are up to date
 * @property {Site[]} sites
 * @property {{src: string, text: string}[]} source
 * @property {string} pool lines of JSON, deflated, in base64
 * @property {number} steps a ref to Steps
 *
 * @typedef {object} Site
 * @property {string} rip
 * @property {number} size
 * @property {string} routine
 * @property {string} [start] of its function
 * @property {string} [src]
 * @property {string} [inlined]
 * @property {string} assembly styled
 * @property {number} explanation a ref to an Explanation
 *
 * @typedef {{name: string, bytes: string, bits: string, meaning: string}} EncodingField
 * @typedef {{sentence: string, fields: EncodingField[]}} Explanation
 *
 * @typedef {number[]} TrackData pairs: the moments since the last change, and the new value
 *
 * @typedef {object} Steps
 * @property {number[]} site for each moment; -1 at the end, unless an instruction faulted
 * @property {number[]} remark for each step, a ref to styled text
 * @property {number[]} arguments the same, at a function's first instruction
 * @property {number[]} call for each step, its innermost call
 * @property {Record<"name" | "parent" | "thread" | "start" | "end", number[]>} calls
 * @property {TrackData} thread
 * @property {TrackData} skipped a moment plus this is its step number
 * @property {Note[]} notes
 * @property {{at: number, stream: "out" | "error", text: string}[]} output
 * @property {HeldCall[]} held
 * @property {ThreadData[]} threads
 * @property {HeapData} heap
 * @property {number} links a ref to LinkData
 * @property {Blame} [blame] for the crash that the run ends in
 *
 * @typedef {object} HeldCall a call whose text waits in the C library's buffer
 * @property {number} at
 * @property {number} [until]
 * @property {string} text
 *
 * @typedef {object} Note
 * @property {"call" | "notice" | "signal" | "crash" | "end"} kind
 * @property {number} at
 * @property {number} thread 0 if it concerns no one thread
 * @property {number} after the last step of its thread
 * @property {number} [leadsTo] the moment of the write that it speaks of
 * @property {string} text styled
 *
 * @typedef {object} ThreadData
 * @property {number} number
 * @property {TrackData} wordSize
 * @property {number} process
 * @property {TrackData} flags refs to FlagsValue
 * @property {number} flagsIndex
 * @property {{name: string, index: number, parts?: Part[], track: TrackData}[]} registers refs to
 *   RegisterValue
 * @property {TrackData} roots refs to the Root[] of the variables that are in registers
 * @property {TrackData} frameCount
 * @property {TrackData[]} frames outermost first; refs to Frame
 *
 * @typedef {{name: string, offset: number, size: number}} Part
 * @typedef {{given?: boolean, bits: string, part: string, text: string}} RegisterValue
 * @typedef {{given?: boolean, flags: {name: string, value: string, written?: boolean}[]}} FlagsValue
 * @typedef {{name: string, src?: string, entered?: number, slots: number[]}} Frame
 *
 * @typedef {{block: number, offset?: number}} Arrow a block is known by its index
 * @typedef {{name: string, arrow: Arrow}} Root
 *
 * @typedef {object} Held what some memory holds
 * @property {string} value
 * @property {number} [writer] a moment
 * @property {boolean} [leftover] it has not been written since its call or its block began
 * @property {number[]} [links] those that made it
 * @property {Arrow[]} [arrows]
 * @property {{name: string, value: string}[]} [members] of a std::vector or a std::string
 *
 * @typedef {SlotPlace & Held} Slot
 * @typedef {object} SlotPlace
 * @property {"unnamed" | "return" | "link" | "variable" | "skipped"} role
 * @property {string} address
 * @property {number} size
 * @property {string} [label] styled
 * @property {string} [name] if it has arrows
 * @property {string} [target] the place on a stack that it points to
 * @property {boolean} [overwritten] it no longer holds the return address that its call pushed
 * @property {boolean} [red] it is in the red zone
 *
 * @typedef {{blocks: number[], globals: number[]}} HeapData refs to BlockData, and to FormData
 * @typedef {{since: number, place?: string, moment?: number}} HeapCall
 * @typedef {object} BlockData
 * @property {string} address
 * @property {number} size
 * @property {string} name until it has a form
 * @property {HeapCall} allocated
 * @property {HeapCall} [freed]
 * @property {FormData[]} forms one for each type that it has had
 *
 * @typedef {{name: string, address: string, size: number, pointer?: boolean}} CellPlace
 * @typedef {object} FormData
 * @property {number} from
 * @property {string} name
 * @property {number} process
 * @property {number} [bytesLeftOut]
 * @property {(CellPlace & {track: TrackData})[]} cells refs to Held
 *
 * @typedef {object} LinkData links are numbered from 1
 * @property {number[]} links for each: its moment less the last one's; a ref to LinkWords, or -1 if
 *   it only joins others; the count of its sources; and how many links back each of those is
 * @property {Record<string, number[]>} registers by "thread index", pairs: how far the moment and
 *   the register's link have moved
 * @typedef {{text: string, rank?: number, untraced?: boolean}} LinkWords origins have a rank
 *
 * @typedef {{subject: string, register?: number, addresses: string[], links: number[]}} Blame
 *
 * @typedef {object} Comparison
 * @property {string} summary styled
 * @property {Difference[]} differences
 * @property {number} unlisted how often the runs differ at other places
 * @property {number[][]} pairs stretches of paired steps: A's first, B's first, and their count
 *
 * @typedef {object} Difference
 * @property {string} title styled
 * @property {boolean} [follows] it only passes on a value that differed before
 * @property {number} count
 * @property {{steps: number[], text: string}[]} occurrences the first ones; the steps of A and B
 */

/** @returns {PageData} */
export function readPageData() {
  return JSON.parse(document.getElementById("data")?.textContent ?? "");
}

/** @param {string} packed */
export async function unpackLines(packed) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return (await new Response(stream).text()).split("\n");
}
