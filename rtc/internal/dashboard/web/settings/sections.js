// Every screen of the settings, at ?page=settings&section=NAME. Each is a Section (section.js), fetched when it is opened.

/** @import { Section } from './section.js' */
/** @import { App } from '../base/app.js' */

/**
 * @typedef {object} Row
 * @property {string} name
 * @property {string} label
 * @property {() => Promise<new (app: App) => Section>} load
 * @property {string} [about] A few words under its label, on a phone.
 * @property {string} [parent] It is not in the navigation, and leads back to this section.
 * @property {string} [style] Its own stylesheet.
 * @property {boolean} [onHub] A hub has it too.
 * @property {boolean} [hubOnly] A gateway does not have it.
 */

/** In the order of the navigation. @type {Row[]} */
export const SECTIONS = [
  // The chain
  { name: 'shops', label: 'Shops', about: 'Add, replace a gateway, remove', hubOnly: true, style: 'style/settings-chain.css', load: async () => (await import('./shops/list.js')).ShopsSection },
  { name: 'shop', label: 'Shop', parent: 'shops', hubOnly: true, style: 'style/settings-chain.css', load: async () => (await import('./shops/shop.js')).ShopSection },
  { name: 'shop-sheet', label: 'Add shops from a sheet', parent: 'shops', hubOnly: true, style: 'style/settings-chain.css', load: async () => (await import('./shops/sheet.js')).ShopSheet },
  { name: 'configs', label: 'Shop config', about: 'Send settings to many shops', hubOnly: true, style: 'style/settings-chain.css', load: async () => (await import('./configs/list.js')).ConfigsSection },
  { name: 'config', label: 'Config file', parent: 'configs', hubOnly: true, style: 'style/settings-chain.css', load: async () => (await import('./configs/file.js')).ConfigSection },
  { name: 'send-config', label: 'Send a file', parent: 'configs', hubOnly: true, style: 'style/settings-chain.css', load: async () => (await import('./configs/editor.js')).ConfigEditor },

  // The site
  { name: 'guide', label: 'Set-up guide', about: 'What is done, and what is next', style: 'style/settings-devices.css', load: async () => (await import('./guide/section.js')).Guide },
  { name: 'devices', label: 'Devices', about: 'Add, change and remove', style: 'style/settings-devices.css', load: async () => (await import('./devices/list.js')).DeviceList },
  { name: 'device', label: 'Device', parent: 'devices', style: 'style/settings-devices.css', load: async () => (await import('./devices/editor.js')).DeviceEditor },
  { name: 'scan', label: 'Scan the network', parent: 'devices', style: 'style/settings-import.css', load: async () => (await import('./scan/section.js')).ScanSection },
  { name: 'sheet', label: 'Upload a sheet', parent: 'devices', style: 'style/settings-import.css', load: async () => (await import('./sheet/section.js')).SheetSection },

  // Trade and alerts
  { name: 'hours', label: 'Opening hours', about: 'The week, holidays and special days', style: 'style/settings-site.css', load: async () => (await import('./hours/section.js')).HoursSection },
  { name: 'stall-hours', label: 'A stall’s hours', parent: 'hours', style: 'style/settings-site.css', load: async () => (await import('./hours/stall.js')).StallHours },
  { name: 'needs', label: 'Needs', about: 'What must work in order to trade', style: 'style/settings-site.css', load: async () => (await import('./needs/section.js')).NeedsSection },
  { name: 'need', label: 'Needs', parent: 'needs', style: 'style/settings-site.css', load: async () => (await import('./needs/editor.js')).NeedsEditor },
  { name: 'alerts', label: 'Alert channels', about: 'Who is told of a fault', onHub: true, style: 'style/settings-site.css', load: async () => (await import('./alerts/section.js')).AlertsSection },
  { name: 'alert', label: 'Alert channel', parent: 'alerts', onHub: true, style: 'style/settings-site.css', load: async () => (await import('./alerts/editor.js')).AlertEditor },

  // People
  { name: 'people', label: 'People', about: 'Invite, change and remove', onHub: true, style: 'style/settings-people.css', load: async () => (await import('./people/list.js')).PeopleSection },
  { name: 'person', label: 'Person', parent: 'people', onHub: true, style: 'style/settings-people.css', load: async () => (await import('./people/person.js')).PersonSection },

  // Backups
  { name: 'backups', label: 'Backups', about: 'In case the gateway dies', onHub: true, style: 'style/settings-backups.css', load: async () => (await import('./backups/section.js')).BackupsSection },

  // The gateway itself
  { name: 'health', label: 'Health', about: 'Checks, and how to mend what fails', onHub: true, style: 'style/settings-people.css', load: async () => (await import('./health/section.js')).HealthSection },
];
