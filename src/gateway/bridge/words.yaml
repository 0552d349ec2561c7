# The words by which the bridge reads the prose around a call, in English and Chinese. All are in
# lower case. An English entry matches whole words only.

# The speaker says that they are about to act.
intentions: [
  "i'll", i will, let me, "let's", "i'm going to", i am going to, i need to, i want to, i should,
  "i'm about to", "i'm", i am, my next step is to, while i,
  我来, 我先, 我将, 我去, 我再, 我把, 我这就, 我现在, 我马上, 我重新, 我需要, 我打算, 我准备, 我得, 我直接, 我正在,
  我继续, 我接着, 让我, 讓我, 我会先, 接下来我, 下一步我, 下面我, 现在我, 我查一, 我看一, 我看看, 我读一, 我搜索一,
  我检查一, 我调整一, 我试试,
]

# These may stand between an English intention and its verb.
fillers: [now, next, first, then, also, just, quickly, go, ahead, and, actually, still, carefully]

# Verbs for what takes a tool. An English one also matches with `re-` and `-ing`.
actions: [
  add, adjust, analyse, analyze, apply, begin, browse, build, bump, call, change, check, clean, clear,
  commit, compare, compile, confirm, continue, convert, copy, correct, count, create, debug, delete,
  deploy, dig, do, double-check, download, drop, edit, examine, execute, explore, extract, fetch, find,
  fix, flip, generate, get, grab, grep, hook, implement, inspect, install, investigate, invoke, launch,
  list, load, locate, look, make, measure, merge, migrate, modify, move, open, patch, proceed, pull,
  push, query, read, refactor, register, remove, rename, replace, reproduce, restore, retrieve, revert,
  review, run, save, scan, schedule, search, see, send, set, start, switch, take, test, trace, try,
  update, upgrade, use, verify, view, wire, wrap, write,
  写, 读, 看, 查, 改, 修, 加, 补, 删, 跑, 建, 装, 搜, 试, 翻, 抽, 找, 测, 运行, 执行, 更新, 打开, 确认, 验证, 实现,
  替换, 重构, 处理, 生成, 编译, 定位, 启动, 重启, 合并, 还原, 清理, 调整, 调用, 复现, 迁移, 提交, 打包, 配置, 获取,
  列出, 列一下, 保存, 下载, 对比,
]

# With one of these, a sentence hands the next move to the user, puts it off, or declines it.
not_steps: [
  you, your, "you're", "you've", "you'd", "you'll", please, once, unless, whenever, when, if, let me know,
  "won't", "can't", cannot, not, never, always, from now on, future, next time, going forward, later,
  tomorrow, in mind, note, wrap up, take that, take it, look forward, looking forward, my best, for now,
  instead, here, reply,
  你, 您, 请, 如果, 要是, 若, 的话, 过来, 建议, 推荐, 可以, 即可, 以后, 今后, 之后, 下次, 随时, 明天, 稍后, 告诉我, 不动, 不再,
  不能, 不会, 无法, 就不, 先不, 暂不, 保持, 到这里,
]

# After an intention, one of these makes the sentence a report or an explanation.
reports: [已, 了, 过, 没, 完成, 完毕, 的是, 解释, 说明, 总结, 结论, 更正, 梳理, 翻译, 来自, 看来, 看法, 看到, 找到, 发现, 认为, 觉得, 注意, 记住]

# These open a clause that acts, with no word for the speaker. They count only beside a call.
openings: [
  now, next, first, then, one moment,
  现在, 先, 首先, 接下来, 接着, 下面, 然后, 再, 正在, 马上, 这就, 开始, 继续, 稍等, 我会, 我要, 我用,
]

# With one of these, a sentence presents an example.
examples: [
  for example, for instance, e.g, an example, example call, example of, sample call, like this, like so,
  would look, would write, would be, illustration, illustrate, demonstrate,
  例如, 比如, 示例, 举例, 例子, 像这样, 形如, 长这样, 演示,
]

# With one of these, prose describes something, and does not do it.
descriptions: [
  example, format, formats, syntax, looks like, look like, would, could, you, your, means, follows, form,
  shape, template, sample, snippet, payload, log, logs, emits, emitted, writes, wrote, written, uses,
  used, sends, sent, returns, returned, produces, produced, outputs, expects, contains, shows, says,
  was, were, parser, parses, fixture, above, tag, tags, field, fields,
  格式, 语法, 写法, 写成, 示例, 例如, 比如, 这样, 如下, 你, 您, 表示, 日志, 输出, 返回, 解析, 模板, 上面, 以上, 其中,
  字段, 标签, 形式,
]

# With one of these, prose is about calls themselves.
topics: [
  call, calls, calling, syntax, format, tag, tags, tool, tools, invocation, markup,
  调用, 语法, 格式, 标签, 工具, 写法,
]
