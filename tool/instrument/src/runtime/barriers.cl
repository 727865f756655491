// Finds a barrier that only some work-items of a group reach. See rewrite/barriers.rs for the method.

// The values of `split_region` that are no region. A region is named by its offset in the source.
#define CHK_TOGETHER 0
#define CHK_REJOINED 0xFFFFFFFFu

// A barrier must follow.
CHK_INLINE void chk_prepare_votes(private chk_item *_chk, local uint *ballots) {
    _chk->ballots = ballots;
    if (_chk->local_number == 0) ballots[0] = ballots[1] = ballots[2] = ballots[3] = 0;
}

// A word for each answer to the latest vote. Two pairs take turns, so that a fast work-item cannot
// overwrite what a slow one has yet to read.
CHK_INLINE volatile local uint *chk_ballot(private chk_item *_chk, bool choice) {
    return _chk->ballots + _chk->votes_taken % 2 * 2 + choice;
}

// Gives the way that the whole group takes: the common one, or else the preferred one.
CHK_INLINE bool chk_vote(private chk_item *_chk, bool choice, uint site, bool preferred, uint region) {
    _chk->votes_taken++;
    if (!_chk->is_outvoted) *chk_ballot(_chk, choice) = _chk->votes_taken;
    barrier(CLK_LOCAL_MEM_FENCE);
    bool has_no = *chk_ballot(_chk, false) == _chk->votes_taken;
    bool has_yes = *chk_ballot(_chk, true) == _chk->votes_taken;
    if (has_no && has_yes) {
        chk_note(_chk->log, CHK_SPLIT, site + 1);
        if (_chk->split_region == CHK_TOGETHER) {
            _chk->split_region = region;
            _chk->split_site = site;
        }
        if (choice != preferred) {
            _chk->is_outvoted = 1;
            _chk->is_tracking = 0;
        }
    }
    return has_yes && (preferred || !has_no);
}

// The group leaves this part of the source, so a split within it is over.
CHK_INLINE bool chk_leave(private chk_item *_chk, uint start, uint end) {
    if (_chk->split_region >= start && _chk->split_region < end) _chk->split_region = CHK_REJOINED;
    return false;
}

CHK_INLINE bool chk_vote_on_loop(private chk_item *_chk, bool choice, uint site, uint start, uint end) {
    bool goes_on = chk_vote(_chk, choice, site, true, start);
    if (!goes_on) chk_leave(_chk, start, end);
    return goes_on;
}

// Comes before each call that the whole group must make.
CHK_INLINE void chk_arrive(private chk_item *_chk, uint site) {
    if (_chk->split_region == CHK_TOGETHER || _chk->split_region == CHK_REJOINED) return;
    chk_report(_chk, site, CHK_DIVERGENT, 0, _chk->split_site, 0);
    _chk->split_region = CHK_REJOINED;
}
