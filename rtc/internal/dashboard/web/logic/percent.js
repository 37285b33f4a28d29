// Uptime as a percentage, with the digits that the CSV and `siterelay report` give (uptime.Totals.Percent).

/** To the nearest hundredth. Only a period with no time offline gets 100%. @param {{uptime: number | null, ms?: Record<string, number>}} totals */
export function percent({ uptime, ms }) {
  if (uptime == null) return '–';
  const exact = ms?.offline ? Math.min(uptime * 100, 99.99) : uptime * 100;
  // Exactly halfway, Go rounds to the even digit and toFixed rounds up. They differ at x.125 and x.625.
  const rounded = exact % 0.5 === 0.125 ? exact - 0.005 : exact;
  return `${Number(rounded.toFixed(2))}%`;
}
