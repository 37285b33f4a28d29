// Why an attempt to connect failed. The class decides what the connection does next.

/** The gateway answered the offer, but no connection came of it. */
export const NO_PATH = 'no_path';
/** The gateway's `allowed_origins` lacks this page's origin. */
export const ORIGIN_NOT_ALLOWED = 'origin_not_allowed';
/** The page's token function threw, hung, or gave something that is not a token. */
export const NO_TOKEN = 'no_token';

/** Worth another attempt, with another transport first. */
export class Failure extends Error {
  /** @param {string} message @param {string} [code] for programs: it becomes the client's `problemCode` */
  constructor(message, code = '') {
    super(message);
    this.code = code;
  }
}

/** The gateway is away or full, so another transport would do no better. */
export class Unavailable extends Failure {}

/** The gateway does not accept the token. */
export class Refused extends Error {}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
