// Asks before someone is removed, and says what goes with them.

import { make, setText } from '../../base/dom.js';
import { FormField } from '../../base/field.js';
import { listed, pathOf } from '../../logic/people.js';
import { confirmStep } from '../parts.js';
import { isConflict } from '../request.js';

/** @import { Person } from '../../logic/people.js' */
/** @import { Section } from '../section.js' */

/** @typedef {{guests: string[], invitations: string[], refusal?: string}} Ended */
/** @typedef {Person & {manage: boolean, last_admin: boolean, removal: Ended, removal_keeping_invited: Ended}} Details */

/** @param {Section} section @param {Details} person */
export function confirmRemoval(section, person) {
  const { name, you, status } = person;
  const hasGuests = person.removal.guests.length > 0;
  // Guests go too, as on the command line, unless the admin is handing over or is one of them.
  const keeps = hasGuests && (you || person.removal.guests.includes(section.app.server.welcome?.actor ?? ''));
  const keep = new FormField({ name: 'keep', type: 'checkbox', value: keeps ? 'true' : '', label: `Keep those whom ${you ? 'you' : 'they'} invited` });
  const alsoEnds = make('p', { 'class': 'also-ends', 'aria-live': 'polite' });
  const explain = () => setText(alsoEnds, consequences(person, keep.value !== ''));
  keep.control.addEventListener('input', explain);
  explain();
  confirmStep(section, {
    title: status === 'invited' ? `Withdraw the invitation of ${name}?` : `Remove ${you ? 'yourself' : name}?`,
    text: effectOn(person),
    details: [...hasGuests ? [keep.element] : [], alsoEnds],
    verb: status === 'invited' ? 'Withdraw' : 'Remove',
    action: () => remove(section, person, keep.value !== ''),
  });
}

/** @param {Section} section @param {Details} person @param {boolean} keepInvited */
async function remove(section, { name, you, revision, removal }, keepInvited) {
  try {
    await section.request('DELETE', `${pathOf(name)}?keep_invited=${keepInvited}`, { revision });
  } catch (error) {
    if (!isConflict(error)) throw error;
    throw new Error(`Not removed: something about ${name} has just changed. Cancel, and look again.`, { cause: error });
  }
  section.guard(() => false);
  if (!you) return section.finish(`${name} is removed${keepInvited || removal.guests.length === 0 ? '' : `, with ${listed(removal.guests)}`}.`, 'people');
  section.app.router.goTo('');
  section.app.signOut();
}

/** @param {Person} person */
function effectOn({ you, role, status, company }) {
  if (company && you) return 'You will be signed out at once, on every browser. You can sign in again with your company account.';
  if (company) return 'They will be signed out at once, on every browser. To keep them out, first have their company account closed or its access taken away.';
  if (you) return 'You will be signed out at once, on every browser. To come back you need a new invitation.';
  if (role === 'device') return 'Its reports will be refused at once. It then needs a new token, which is made on the gateway.';
  if (status === 'invited') return 'Their link will stop working.';
  if (status !== 'active') return 'They are not signed in anywhere. This takes them off the list.';
  return 'They will be signed out at once, on every browser, and any token of theirs will stop working. Their notes and history stay.';
}

/** @param {Details} person @param {boolean} keepInvited */
function consequences(person, keepInvited) {
  const { guests, invitations, refusal } = keepInvited ? person.removal_keeping_invited : person.removal;
  return [
    keepInvited && `${listed(person.removal.guests)} will stay signed in.`,
    guests.length > 0 && `${listed(guests)} will be signed out too.`,
    invitations.length > 0 && `The unused ${invitations.length === 1 ? 'link' : 'links'} for ${listed(invitations)} will stop working.`,
    refusal && `It will be refused: ${refusal}.`,
  ].filter(Boolean).join(' ');
}
