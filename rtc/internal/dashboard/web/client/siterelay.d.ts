// Types of the siterelay client. Times are Unix milliseconds by the gateway's clock.

/** Connects, and keeps reconnecting until `close`. */
export function connect(options: Options): Client;

/**
 * A row as sentences: "Stall 4 cannot take cards: its only terminal has been offline for 6 min. Sam is on it."
 * Take `now` from `client.now()`.
 */
export function tradeText(row: TradeRow, now: number): string;

/** Rows as a client that is not live gives them: all `unknown` since that time. It is for rows that a page has saved. */
export function unknownTrade(rows: readonly TradeRow[], since: number): readonly TradeRow[];

export interface Options {
  /** A token, or a function that is asked for one before every connection and request. A function that fails is asked again. */
  token: string | (() => string | Promise<string>);
  /** The gateway's address, which may have a path. Default: where this module came from. */
  url?: string;
  /** Default `/v1/connect`. Through a hub: `/v1/sites/SITE/connect`. */
  connectPath?: string;
  /** Default `/v1/socket`, or none when `connectPath` is set. `null` turns the fallback off. */
  socketPath?: string | null;
  /** STUN and TURN servers, or a function that is asked before every connection. Default: none. */
  iceServers?: RTCIceServer[] | (() => Promise<RTCIceServer[]>);
  /** Whether to ask for compressed messages. Default true, where the browser can inflate them. */
  compress?: boolean;
  /** Whether to ask for the verdicts on trade. Default true. */
  trade?: boolean;
}

/** Only `live` state may be shown as current. `refused` and `closed` are final. */
export type Status = 'connecting' | 'catching-up' | 'live' | 'stale' | 'refused' | 'closed';
export type Transport = 'webrtc' | 'websocket';

export interface Client {
  readonly status: Status;
  /** Null between connections. */
  readonly transport: Transport | null;
  /** Why the last connection or attempt ended. */
  readonly problem: string;
  /** For an attempt that will be repeated: the server's error code, `no_path`, `no_token` or `origin_not_allowed`. Otherwise empty. */
  readonly problemCode: string;
  /** The latest welcome; null before the first. */
  readonly welcome: Welcome | null;
  readonly notices: Notice[];
  /** When state was last known to be current; 0 if never. */
  readonly currentAt: number;
  /** The latest event of every entity that exists, by entity name. */
  readonly entities: ReadonlyMap<string, RelayEvent>;
  /**
   * The ids of devices whose state is only what was stored: show none of them as current. It is complete whenever the
   * status is `live`, and changes in place. A `change` names each device that joins or leaves it.
   */
  readonly unconfirmed: ReadonlySet<string>;
  /**
   * The verdicts, worst first. Every one is `unknown` while the status is not `live`, or fresh rows have yet to come.
   * It is null before the first rows, and for a gateway that sends none. A change makes a new array.
   */
  readonly trade: readonly TradeRow[] | null;
  /** Whether the gateway sends verdicts; null before the first welcome. */
  readonly offersTrade: boolean | null;
  /** Whether `get` works: false between connections, and for a gateway that does not offer it. */
  readonly canGet: boolean;
  readonly cursor: Cursor;
  readonly counts: Counts;
  devices(): Device[];
  /** The gateway's wall clock, which this machine's may not match. */
  now(): number;
  /** Calls `listener` on every such occasion, until the function that it returns is called. */
  on<Name extends keyof Occasions>(name: Name, listener: (detail: Occasions[Name]) => void): () => void;
  /**
   * Retried under one id across reconnects, until `signal` aborts. Never rejects: the code is `timeout`, `busy`, `closed`
   * or `withdrawn` when no answer came. While a hub does not know the outcome, it is asked again, for two minutes at most.
   */
  command(name: string, args: object, options?: CommandOptions): Promise<Result>;
  /** Call on every keystroke, and with false when done. */
  typing(room: string, active?: boolean): void;
  /** Who else is typing in a room. */
  typists(room: string): string[];
  /** `fetch` from the gateway, with the token. */
  fetch(path: string, init?: RequestInit): Promise<Response>;
  /**
   * A GET of a route that the protocol offers, such as `/v1/history` or `/v1/trade/lost`, with any query, over the connection
   * itself. Through a hub, the site answers. As with `fetch`, a refusal is a Response. It rejects unless `canGet`, when the
   * connection is lost, and after 65 s.
   */
  get(path: string): Promise<Response>;
  close(): void;
}

export interface Occasions {
  change: { changes: Change[]; source: Source };
  /** The status, transport, problem or notices changed. */
  status: Status;
  /** `client.trade` changed. */
  trade: readonly TradeRow[] | null;
  /** Someone started or stopped typing. */
  typing: null;
  recovered: Recovery;
  /** A message or event was not applied. */
  skipped: Skip;
}

export type Source = 'live' | 'replay' | 'snapshot';

/**
 * `before` is missing for a new entity, `after` for a removed one, and `event` for a removal by snapshot.
 * For a device that only joined or left `unconfirmed`, `before` and `after` are the same object, and `event` is missing.
 */
export interface Change { entity: string; before?: RelayEvent; after?: RelayEvent; event?: RelayEvent }

export type Recovery =
  | { by: 'replay'; count: number; from: number; to: number }
  | { by: 'snapshot'; count: number; reason: string };

export interface Skip { why: keyof Counts; what: string }
export interface Counts { duplicates: number; late: number; gaps: number; malformed: number }
/** The epoch is empty before the first snapshot. */
export interface Cursor { epoch: string; seq: number }
export interface Notice { code: string; message: string; stale?: boolean }

export interface Welcome {
  site: string;
  epoch: string;
  seq: number;
  actor: string;
  role: 'viewer' | 'operator' | 'admin';
  /** Set if the token sees only these groups. It then gets no note and no verdict of a whole site. */
  groups?: string[];
  /** Set on a hub, if the token sees only these sites. */
  sites?: string[];
  build?: string;
  hub?: boolean;
  get?: boolean;
  trade?: boolean;
}

export type Result =
  | { id: string; ok: true; seq?: number }
  | { id: string; ok: false; error: { code: string; message: string } };

/** `data` is a Device for an entity `device/ID` or a hub's `site/NAME`, and a Note for `note/ROOM`. */
export interface RelayEvent<Data = any> {
  id: string;
  seq: number;
  at: number;
  type: string;
  entity: string;
  version: number;
  data: Data;
  command?: string;
  actor?: string;
  /** Nobody watched the device from then until `at`, so the change happened at some time in between. */
  unwatched_since?: number;
  /** Another machine has taken the device's place. */
  replaced?: { old_serial?: string; new_serial?: string; old_mac?: string; new_mac?: string };
  /** A hub made this event itself, to mask or unmask a device of a silent site. */
  hub?: boolean;
}

export interface CommandOptions {
  signal?: AbortSignal;
  /** In place of a random one. A command takes effect once for its actor and id, directly or through a hub. */
  id?: string;
  /** It has been sent under this id before, and may have been done. */
  repeat?: boolean;
}

export interface SiteMaintenance { by: string; reason?: string; until: number }

export type State = 'online' | 'degraded' | 'offline' | 'maintenance' | 'unknown';

export interface Device {
  id: string;
  state: State;
  kind?: string;
  name?: string;
  group?: string;
  /** Set by a hub. */
  site?: string;
  /** Set by a hub while the site is silent, and by `devices()` for one that is unconfirmed. */
  last_known?: { state: State; reasons?: string[] };
  reasons?: string[];
  detail?: string;
  /** When the state last changed, or a reason was added. After a maintenance, that of the reading underneath. */
  since?: number;
  /** What the device says of itself. */
  info?: Record<string, string>;
  /** This and the next five are what the config says of it. */
  model?: string;
  serial?: string;
  driver?: string;
  address?: string;
  mac?: string;
  /** The shop's own facts, by heading. */
  fields?: Record<string, string>;
  /** Percentages. */
  levels?: Record<string, number>;
  /** The reading proves that the device, or its queue, is reachable, and nothing more. */
  reachable_only?: boolean;
  /** The id of the offline device that this one depends on. */
  cause?: string;
  /** Not online, but outside its opening hours. */
  expected?: boolean;
  /** Set by `devices()` for one that is in `unconfirmed`, whose `state` is then `unknown`. Never in an event. */
  unconfirmed?: boolean;
  /** Of a hub's site: the site's own notices. */
  notices?: Notice[];
  /** Of a hub's site: its gateway's version. */
  version?: string;
  /** Of a hub's site: what its gateway is too old for. */
  cannot?: string[];
  /** Of a hub's site: whether it has the config that the hub holds for it. */
  config?: { state: 'applied' | 'pending' | 'refused' | 'unmanaged'; error?: string };
  /** Of a hub's site: the highest role that it gives the hub's users. */
  max_role?: string;
  /** Of a hub's site: the hub can carry commands to it. */
  takes_commands?: boolean;
  /** Of every device, and of a hub's site, while the whole site is in maintenance. */
  site_maintenance?: SiteMaintenance;
  /** What a hub has added to each of the device's times, because the site's clock is off. */
  clock_shift?: number;
  incident?: { since: number; acks?: { by: string; at: number }[] };
  /** `state` and `reasons` are the reading that goes on underneath. */
  maintenance?: { by: string; reason?: string; until?: number; since?: number; state: State; reasons?: string[]; whole_site?: boolean };
}

export type Verdict = 'no' | 'unknown' | 'likely' | 'last' | 'yes' | 'closed';

/** Whether one group, or a whole site, can trade. */
export interface TradeRow {
  site: string;
  /** Empty for the whole site. */
  group: string;
  verdict: Verdict;
  /** When the verdict began. */
  since: number;
  /** The ids of the devices that keep it from being `yes`: the first 20. */
  because: string[];
  /** Like "Stall 4 cannot take cards". */
  headline: string;
  /** Like "its only terminal has been offline". */
  why?: string;
  /** When that began. */
  why_since?: number;
  /** Who has taken on a device in `because`. */
  on_it?: string[];
  /** The verdict is `unknown` because this client's rows are not current. Never sent by a gateway. */
  stale?: boolean;
}

export interface Note { room: string; text?: string; by?: string }
