- why: one second before the expiry
  given: { now: '2027-03-01T11:59:59Z', set: { spec.expiresAt: '2027-03-01T12:00:00Z' } }
  expect: { pair: {}, gate: { ExpiresSoon: warning } }
- why: at the expiry
  given: { now: '2027-03-01T12:00:00Z', set: { spec.expiresAt: '2027-03-01T12:00:00Z' } }
  expect: { refused: Expired, field: spec.expiresAt, says: expired at 2027-03-01T12:00:00Z }
- why: instants are compared, not strings
  given: { now: '2027-02-28T23:30:00Z', set: { spec.expiresAt: '2027-03-01T01:00:00+02:00' } }
  expect: { refused: Expired, field: spec.expiresAt, says: expired at 2027-02-28T23:00:00Z }
- why: a date is the start of that day
  given: { now: '2027-03-01T12:00:00Z', set: { spec.expiresAt: '2027-03-01' } }
  expect: { refused: Expired, field: spec.expiresAt, says: expired at 2027-03-01T00:00:00Z }
- why: just over 14 days ahead is not soon
  given: { set: { spec.expiresAt: '2027-01-15T00:00:00.001Z' } }
  expect: { pair: {} }
- why: a leap day
  given: { set: { spec.expiresAt: '2028-02-29' } }
  expect: { pair: {} }
- why: a leap day in a common year
  given: { set: { spec.expiresAt: '2100-02-29' } }
  expect: { refused: InvalidSpec, field: spec.expiresAt, says: not a day in the calendar }
- why: 30 February
  given: { set: { spec.expiresAt: '2027-02-30' } }
  expect: { refused: InvalidSpec, field: spec.expiresAt, says: not a day in the calendar }
- why: a time with no zone
  given: { set: { spec.expiresAt: '2027-03-01T00:00:00' } }
  expect: { refused: InvalidSpec, field: spec.expiresAt, says: has no time zone }
- why: day and month in doubt
  given: { set: { spec.expiresAt: 01/03/2027 } }
  expect: { refused: InvalidSpec, field: spec.expiresAt, says: write a date such as }
- why: lower-case letters, which CEL cannot read
  given: { set: { spec.expiresAt: '2027-03-01t00:00:00z' } }
  expect: { refused: InvalidSpec, field: spec.expiresAt, says: write 2027-03-01T00:00:00Z }
- why: left empty
  given: { set: { spec.expiresAt: null } }
  expect: { refused: InvalidSpec, field: spec.expiresAt, says: is empty }
- why: empty text
  given: { set: { spec.expiresAt: '' } }
  expect: { refused: InvalidSpec, field: spec.expiresAt, says: is empty }
