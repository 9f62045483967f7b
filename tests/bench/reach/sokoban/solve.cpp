// Fewest pushes: A* with a least-cost matching of boxes to stores, frozen boxes, and PI-corrals (only pushes into a
// corral that the player can finish with are tried). Ties go to the deepest, newest state. States are told apart by a
// 64-bit hash. $SECONDS_EACH is the CPU time for a level; $NO_CORRALS switches that pruning off.
#include "common.h"
const int W = 52, N = W * W, FAR = 999, STEP[4] = {1, W, -1, -W};
bool wall[N], store[N], box[N], dead[N];
int n, mark[N], stamp;
vector<array<short, N>> distance_;
int fill(int from, vector<int>& cells) {  // marks the player's zone; returns its least cell
    cells = {from}, mark[from] = stamp;
    for (size_t i = 0; i < cells.size(); i++) for (int d : STEP)
        if (int c = cells[i] + d; !wall[c] && !box[c] && mark[c] != stamp) mark[c] = stamp, cells.push_back(c), from = min(from, c);
    return from;
}
bool frozen(int c, bool& astray) {
    bool stuck = true, mine = !store[c];
    wall[c] = true;
    for (int d : {1, W})
        stuck = stuck && (wall[c + d] || wall[c - d] || (dead[c + d] && dead[c - d]) || (box[c + d] && frozen(c + d, mine)) || (box[c - d] && frozen(c - d, mine)));
    wall[c] = false, astray |= stuck && mine;
    return stuck;
}
struct Matching {  // the Hungarian method, a row at a time
    int u[129], v[129], row[129];
    void add(int i, const uint16_t* boxes) {
        int least[129], way[129] = {}, j = 0;
        bool used[129] = {};
        fill_n(least, n + 1, 1 << 28), row[0] = i, u[i] = 0;
        do {
            int r = row[j], delta = 1 << 28, next = 0;
            used[j] = true;
            for (int k = 1; k <= n; k++) if (!used[k]) {
                if (int c = distance_[k - 1][boxes[r - 1]] - u[r] - v[k]; c < least[k]) least[k] = c, way[k] = j;
                if (least[k] < delta) delta = least[k], next = k;
            }
            for (int k = 0; k <= n; k++) if (used[k]) u[row[k]] += delta, v[k] -= delta; else least[k] -= delta;
            j = next;
        } while (row[j]);
        for (; j; j = way[j]) row[j] = row[way[j]];
    }
    int cost(const uint16_t* boxes) { int sum = 0; for (int k = 1; k <= n; k++) sum += distance_[k - 1][boxes[row[k] - 1]]; return sum; }
};
// Marks with a new stamp the cells and boxes of the first PI-corral that needs work, and returns the stamp, or 0.
int corral(const uint16_t* boxes, int reach) {
    vector<int> cells;
    for (int i = 0; i < n; i++) for (int seed : STEP) {
        if (seed += boxes[i]; wall[seed] || box[seed] || mark[seed] >= reach) continue;
        bool needed = false, good = true;
        cells = {seed}, mark[seed] = ++stamp;
        for (size_t k = 0; k < cells.size(); k++) {
            int c = cells[k];
            bool fence = false;
            needed |= store[c] != box[c];
            for (int d : STEP) fence |= box[c] && mark[c + d] == reach;
            if (!fence) for (int d : STEP) if (!wall[c + d] && mark[c + d] != stamp) mark[c + d] = stamp, cells.push_back(c + d);
        }
        for (int c : cells) if (box[c]) for (int d : STEP) {
            int from = c - d, to = c + d;
            if (wall[from] || wall[to] || dead[to] || mark[from] == stamp || (mark[to] == stamp && box[to])) continue;
            good &= mark[from] == reach && mark[to] == stamp;
        }
        if (needed && good) return stamp;
    }
    return 0;
}
int main(int argc, char** argv) {
    double seconds = getenv("SECONDS_EACH") ? atof(getenv("SECONDS_EACH")) : 1e9;
    bool corrals = !getenv("NO_CORRALS");
    return run(argc, argv, [=](Rows& rows) {
        clock_t deadline = clock() + seconds * CLOCKS_PER_SEC;
        vector<uint16_t> pool;  // a state: its boxes, the player, and g
        vector<int> cells;
        int player = 0;
        fill_n(wall, N, true), fill_n(store, N, false), fill_n(box, N, false), fill_n(dead, N, true), distance_.clear();
        for (size_t r = 0; r < rows.size(); r++) for (size_t c = 0; c < rows[r].size(); c++) {
            int at = (r + 1) * W + c + 1, g = rows[r][c];
            wall[at] = g == '#', store[at] = strchr(".*+", g);
            if (strchr("$*", g)) pool.push_back(at);
            if (strchr("@+", g)) player = at;
        }
        for (int s = 0; s < N; s++) if (store[s]) {
            auto& far = distance_.emplace_back();
            far.fill(FAR), far[s] = 0, cells = {s};
            for (size_t i = 0; i < cells.size(); i++) for (int d : STEP)
                if (int c = cells[i] + d; !wall[c] && !wall[c + d] && far[c] == FAR) far[c] = far[cells[i]] + 1, cells.push_back(c);
            for (int c : cells) dead[c] = false;
        }
        n = pool.size(), pool.push_back(player), pool.push_back(0);
        if (n > 128) return -2;
        Table<uint16_t> closed, queued;
        map<pair<int, int>, vector<unsigned>> open{{{0, 0}, {0}}};
        for (long taken = 0; !open.empty(); taken++) {
            if (taken % 256 == 0 && clock() > deadline) return -2;
            auto& bucket = open.begin()->second;
            uint16_t s[130];
            copy_n(&pool[bucket.back()], n + 2, s), bucket.pop_back();
            if (bucket.empty()) open.erase(open.begin());
            u64 hash = 0;
            for (int i = 0; i < n; i++) box[s[i]] = true, hash ^= mix(s[i]);
            int reach = ++stamp, g = s[n + 1];
            if (closed.raise(hash ^ mix(N + fill(s[n], cells)), 65535 - g)) {
                Matching parent{};
                for (int i = 1; i <= n; i++) parent.add(i, s);
                if (!parent.cost(s)) return g;
                int only = corrals ? corral(s, reach) : 0;
                for (int i = 0; i < n; i++) for (int d : STEP) {
                    int from = s[i], to = from + d;
                    if (mark[from - d] != reach || wall[to] || box[to] || dead[to] || (only && mark[from] != only)) continue;
                    bool astray = false;
                    box[from] = false, box[to] = true, s[i] = to;
                    if (!(frozen(to, astray) && astray) && queued.raise(hash ^ mix(from) ^ mix(to) ^ mix(N + from), 65534 - g)) {
                        Matching child = parent;
                        *find(child.row + 1, child.row + n + 1, i + 1) = 0, child.add(i + 1, s);
                        if (int h = child.cost(s); h < FAR) {
                            open[{g + 1 + h, h}].push_back(pool.size());
                            pool.insert(pool.end(), s, s + n), pool.push_back(from), pool.push_back(g + 1);
                        }
                    }
                    box[from] = true, box[to] = false, s[i] = from;
                }
            }
            for (int i = 0; i < n; i++) box[s[i]] = false;
        }
        return -1;
    });
}
