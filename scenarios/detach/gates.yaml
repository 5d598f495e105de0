# The gates for turning detach on by default. To sign one off, add "signed: { by: who, on: date }" to it.
gates:
  - name: 1. Two weeks of serve and admit counts from a deployment
    manual: the counts have been read

  - name: 2. No lease is held while detached, and no live request starves
    needs: [SOAK-1, { id: SOAK-2, clock: real }, SOAK-8]

  - name: 3. One bill, to the owner
    needs: [SOAK-6, RACE-1, RACE-2, RACE-3]

  - name: 4. Tool turns, tenancy and shutdown hold, and the mutation table is as expected
    needs: [SOAK-12, SOAK-13, SOAK-14, { command: mutate, file: detach/mutations.json }]

  - name: 5. The changed meaning of an abort is accepted
    manual: the maintainer agrees

  - name: 6. 60 s detached against the live upstream gives an identical answer
    needs: [SOAK-10]
    manual: it has been tried against the live upstream

  - name: 7. It can be rolled back
    needs: [SOAK-7, SOAK-11]
