// One person: how they sign in, what they may do, and their removal.

import { button, definitions, make } from '../../base/dom.js';
import { Form } from '../../base/form.js';
import { toast } from '../../base/toast.js';
import { dated, groupsOf, limitsOf, listed, pathOf, ROLES, standingOf, withArticle } from '../../logic/people.js';
import { capital } from '../../logic/text.js';
import { moment } from '../../logic/time.js';
import { StallPicker } from '../../views/stall-picker.js';
import { Edit } from '../edit.js';
import { cancelLink, confirmStep, isFixed, manageNotice, missing, notice, sourceNotice } from '../parts.js';
import { isNotFound } from '../request.js';
import { Section } from '../section.js';
import { confirmRemoval } from './removal.js';

/** @import { Person } from '../../logic/people.js' */
/** @import { Entry } from '../differences.js' */
/** @import { Details } from './removal.js' */

/** @typedef {{role: string, groups: string[] | null}} Rights */

const LABELS = { role: 'Role', groups: 'Sees only' };

/** What the form can change. @param {Details} person */
const rightsOf = ({ role, groups, revision }) => ({ role, groups: groups ?? null, revision });

export class PersonSection extends Section {
  heading = 'Person';
  needsManage = false;
  /** @type {StallPicker | undefined} */ #stalls;

  /** @returns {Promise<Details | null>} null if there is no such person */
  async read() {
    if (!this.item) return null;
    return this.request('GET', pathOf(this.item)).catch((error) => {
      if (isNotFound(error)) return null;
      throw error;
    });
  }

  /** @param {Details | null} person */
  draw(person) {
    if (!person) return [missing(this.app, 'person', 'people')];
    this.heading = person.you ? `${person.name} (you)` : person.name;
    const changeable = !isFixed(person) && !person.company && person.role !== 'device' && ['active', 'invited'].includes(person.status);
    const editable = changeable && person.manage && !person.last_admin;
    return [
      sourceNotice(person),
      person.company ? notice('info', make('p', '', 'These rights come from a company account, so they cannot be changed here.')) : '',
      person.last_admin && !isFixed(person) ? lastAdminNotice(person) : '',
      changeable && !person.manage ? manageNotice(this.app, 'You can invite and remove people, but not change their rights.') : '',
      make('dl', 'card facts', ...definitions(factsOf(person, !editable, this.app.server.now()))),
      editable ? this.#form(person).element : '',
      editable || isFixed(person) || person.last_admin ? '' : make('div', 'buttons', this.#removeButton(person, 'danger remove')),
    ];
  }

  paint() { this.#stalls?.offer(groupsOf(this.app.server.devices())); }

  /** @param {Details} person */
  #form(person) {
    const everything = this.app.server.welcome?.hub ? 'Every stall of their sites' : 'The whole site';
    const stalls = new StallPicker({ label: person.you ? 'You see' : 'They see', everything, groups: person.groups });
    const mixed = notice('info', make('p', '', 'Their sign-ins have different rights, and these are the widest. Saving gives them all the same.'));
    const guestsHint = person.guests && `With fewer rights, those whom ${person.you ? 'you' : 'they'} invited stay signed in, and links that are not yet used may stop working.`;
    const edit = new Edit(this, { entry: rightsOf(person), labels: LABELS, reread: async () => rightsOf(await this.request('GET', pathOf(person.name))) });
    const save = (/** @type {Rights} */ rights) => edit.save(pathOf(person.name), rights, 'PATCH').catch((error) => {
      throw isNotFound(error) ? new Error(`Not saved: ${person.name} has been removed meanwhile.`, { cause: error }) : error;
    });
    const form = new Form({
      intro: person.mixed ? [mixed] : [],
      fields: [{ name: 'role', label: 'Role', options: ROLES, value: person.role, hint: guestsHint }, stalls],
      outro: [edit.element],
      submit: 'Save',
      actions: [cancelLink(this.app, 'people'), this.#removeButton(person, 'danger last remove')],
      onSubmit: ({ role }) => this.#change(person, { role, groups: stalls.groups }, save),
    });
    this.#stalls = stalls;
    this.guard(() => form.isChanged);
    return form;
  }

  /** @param {Details} person @param {Rights} rights @param {(rights: Rights) => Promise<Entry>} save */
  async #change(person, rights, save) {
    if (person.you && (rights.role !== 'admin' || rights.groups)) return this.#stepDown(rights, save);
    const { withdrawn } = await save(rights);
    const links = withdrawn.length > 0 ? ` Invite ${listed(withdrawn)} again: the link from ${person.name} no longer works.` : '';
    this.finish(`${person.name} is saved.${links}`, 'people');
  }

  /** @param {Rights} rights @param {(rights: Rights) => Promise<Entry>} save */
  #stepDown(rights, save) {
    return confirmStep(this, {
      title: 'Give up your own rights?',
      text: `You will be ${described(rights)}, and can no longer open Settings. Only another admin can undo this.`,
      verb: 'Give them up',
      action: async () => {
        await save(rights);
        this.guard(() => false);
        toast(`You are now ${described(rights)}.`);
        this.app.router.goTo('');
      },
    });
  }

  /** @param {Details} person @param {string} style */
  #removeButton(person, style) {
    const label = person.status === 'invited' ? 'Withdraw…' : 'Remove…';
    return button(style, label, async () => {
      // What goes with them is read again, since the screen may have been open for long.
      const present = await this.read().catch(() => person);
      if (!present) return this.reload();
      confirmRemoval(this, present);
    });
  }
}

customElements.define('person-section', PersonSection);

/** "a viewer, for Stall 4 only". @param {{role: string, groups?: string[] | null}} rights */
function described({ role, groups }) {
  return withArticle(role) + (groups ? `, for ${limitsOf({ groups })} only` : '');
}

/** @param {Person} person @param {boolean} withRights @param {number} now */
function factsOf(person, withRights, now) {
  const { status, expires, since, invitations = [] } = person;
  const links = status === 'invited' ? [] : invitations.map((open) => `As ${described(open)}, until ${moment(open.expires, now)}`);
  return [
    ['Status', standingOf(person, now)],
    ['Role', withRights ? capital(person.role) : ''],
    ['Sees only', withRights ? limitsOf({ groups: person.groups }) : ''],
    ['Sites', listed(person.sites ?? [])],
    ['Reports for', listed(person.devices ?? [])],
    ['Added', since ? dated(since, now) : ''],
    ['Access ends', expires && status !== 'ended' ? dated(expires, now) : ''],
    ['Invited by', person.invited_by ?? ''],
    ['Has invited', listed(person.guests ?? [])],
    ['Unused link', links.join('. ')],
  ];
}

/** @param {Person} person */
function lastAdminNotice({ you, name }) {
  return notice('info', make('p', 'last-admin', make('strong', '', `${you ? 'You are' : `${name} is`} the only admin. `),
    'To change or remove the last admin, first make someone else an admin, and let them sign in.'));
}
