import js from '@eslint/js';
import globals from 'globals';

export default [
  js.configs.recommended,
  {
    languageOptions: { ecmaVersion: 2022, globals: globals.browser },
    rules: {
      'eqeqeq': ['error', 'always', { null: 'ignore' }],
      'max-lines': ['error', 450],
      'no-var': 'error',
      'prefer-const': 'error',
      'no-restricted-properties': ['error', ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => (
        { property, message: 'Text from devices and people is shown as text.' }
      ))],
    },
  },
  {
    files: ['rtc/internal/dashboard/web/client/**'],
    rules: { 'no-restricted-globals': ['error', 'document', 'window', 'localStorage', 'requestAnimationFrame'] },
  },
  { files: ['rtc/internal/dashboard/test/**'], languageOptions: { globals: globals.node } },
];
